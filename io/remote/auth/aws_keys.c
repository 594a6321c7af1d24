/* Checking AWS keys, and reading those of a role. */
#include "io/remote/auth/aws.h"
#include "io/remote/base/xml.h"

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

bool aws_read_role(const struct text *answer, struct account *account)
{
    json_t *role = json_parse(answer, NULL);
    const char *expiration = json_text(role, "Expiration");
    bool good = aws_set_keys(account, json_text(role, "AccessKeyId"), json_text(role, "SecretAccessKey"),
                             json_text(role, "Token")) &&
                (!expiration || parse_iso_time(expiration, &account->expires));
    lib.json_delete(role);
    return good;
}
