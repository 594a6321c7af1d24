/* The forms in which AWS keys come: profiles in INI files, and roles in JSON. */
#include "io/remote/auth/aws.h"
#include "io/remote/base/xml.h"

#include <string.h>
#include <strings.h>

static bool section_is(char *section, const char *name, bool is_config)
{
    section = trim(section);
    if (!is_config)
        return strcmp(section, name) == 0;
    if (!has_prefix(section, "profile ") && !has_prefix(section, "profile\t"))
        return strcmp(section, "default") == 0 && strcmp(name, "default") == 0;
    section = trim(section + strlen("profile"));
    size_t length = strlen(name);
    bool quoted =
        *section == '"' && strncmp(section + 1, name, length) == 0 && strcmp(section + 1 + length, "\"") == 0;
    return quoted || strcmp(section, name) == 0;
}

static void set_value(struct profile *profile, const char *key, char *value)
{
    static const char *const unsupported[] = {"role_arn", "credential_process", "sso_session",
                                              "sso_start_url"};
    for (char *c = value; *c; c++)
        if ((*c == ' ' || *c == '\t') && (c[1] == '#' || c[1] == ';'))
            c[1] = '\0';
    value = trim(value);
    size_t length = strlen(value);
    if (length >= 2 && strchr("\"'", *value) && value[length - 1] == *value) {
        value[length - 1] = '\0';
        value++;
    }
    if (!*value)
        return;
#define MATCH(name)                  \
    if (strcasecmp(key, #name) == 0) \
        profile->name = value;
    PROFILE_KEYS(MATCH)
#undef MATCH
    for (size_t i = 0; i < sizeof unsupported / sizeof *unsupported; i++)
        if (strcasecmp(key, unsupported[i]) == 0)
            profile->unsupported = unsupported[i];
}

/* Lines may end in a lone CR, and text pasted from a web page has no-break spaces. */
static void make_plain(char *content)
{
    for (char *c = content; c && *c; c++) {
        if (*c == '\r' && c[1] != '\n')
            *c = '\n';
        else if (has_prefix(c, "\xc2\xa0"))
            c[0] = c[1] = ' ';
    }
}

int aws_read_profile(char *content, const char *name, bool is_config, struct profile *profile)
{
    make_plain(content);
    bool inside = false;
    /* Lines that are indented further than the key before them belong to it, as under "s3 =". */
    size_t key_indent = SIZE_MAX;
    int number = 0;
    for (char *line; (line = strsep(&content, "\n"));) {
        number++;
        size_t indent = strspn(line, " \t");
        line = trim(line);
        if (!*line || *line == '#' || *line == ';' || (indent > key_indent && *line != '['))
            continue;
        char *end = strpbrk(line, *line == '[' ? "]" : "=:");
        if (!end)
            return number;
        *end = '\0';
        key_indent = *line == '[' ? SIZE_MAX : indent;
        if (*line == '[')
            inside = section_is(line + 1, name, is_config);
        else if (inside)
            set_value(profile, trim(line), end + 1);
        profile->found |= inside;
    }
    return 0;
}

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
