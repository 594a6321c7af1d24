/* Checking AWS keys, and reading those of a role or a credential_process. */
#include "io/remote/auth/aws.h"

#include <string.h>

/* Keys that were pasted, or came through a file, often end in a blank or a line end. */
static bool set_key(char *to, size_t size, const char *value)
{
    if (!value || !copy_string(to, size, value))
        return false;
    const char *trimmed = trim(to);
    memmove(to, trimmed, strlen(trimmed) + 1);
    return *to;
}

bool aws_set_keys(struct account *account, const char *key_id, const char *secret, const char *token)
{
    return set_key(account->key_id, sizeof account->key_id, key_id) && is_header_value(account->key_id) &&
           set_key(account->secret, sizeof account->secret, secret) &&
           (!token ||
            (set_key(account->token, sizeof account->token, token) && is_header_value(account->token)));
}

/* RFC 3339. Unlike a store, a user's program may well print a local time and its offset. */
static bool parse_expiration(const char *text, time_t *time)
{
    struct tm parts = {0}, zone = {0};
    text = strptime(text, "%Y-%m-%d", &parts);
    if (!text || !*text || !(text = strptime(text + 1, "%H:%M:%S", &parts)))
        return false;
    text += strspn(text, ".0123456789");
    if (*text && strcmp(text, "UTC") != 0 && !strptime(text, "%z", &zone))
        return false;
    *time = timegm(&parts) - zone.tm_gmtoff;
    return true;
}

static bool read_keys(const json_t *object, const char *token_name, struct account *account)
{
    const char *expiration = json_text(object, "Expiration");
    return aws_set_keys(account, json_text(object, "AccessKeyId"), json_text(object, "SecretAccessKey"),
                        json_text(object, token_name)) &&
           (!expiration || parse_expiration(expiration, &account->expires));
}

bool aws_read_role(const struct text *answer, struct account *account)
{
    json_t *role = json_parse(answer, NULL);
    bool good = read_keys(role, "Token", account);
    lib.json_delete(role);
    return good;
}

bool aws_read_process_output(const struct text *output, struct account *account)
{
    json_t *object = json_parse(output, NULL);
    bool good = lib.json_number_value(lib.json_object_get(object, "Version")) == 1 &&
                read_keys(object, "SessionToken", account);
    lib.json_delete(object);
    return good;
}
