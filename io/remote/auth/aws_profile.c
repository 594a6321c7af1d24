#include "io/remote/auth/aws_profile.h"

#include "io/remote/base/text.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

#define NOT_AN_ENTRY "is neither [PROFILE] nor KEY = VALUE"

static char *unquote(char *value)
{
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static bool section_is(char *section, const char *kind, const char *name)
{
    if (!kind)
        return strcmp(section, name) == 0;
    if (strcmp(section, "default") == 0)
        return strcmp(kind, "profile") == 0 && strcmp(name, "default") == 0;
    size_t length = strlen(kind);
    return has_prefix(section, kind) && strspn(section + length, " \t") &&
           strcmp(unquote(trim(section + length)), name) == 0;
}

/* Without its comment and its quotes. */
static const char *bare_value(char *value)
{
    for (char *c = value; *c; c++)
        if ((*c == ' ' || *c == '\t') && (c[1] == '#' || c[1] == ';'))
            c[1] = '\0';
    return unquote(trim(value));
}

/* Where a key's value is kept, or NULL if the key is of no concern. */
static const char **place_of(struct profile *profile, const char *key)
{
    static const char *const unsupported[] = {"role_arn",     "web_identity_token_file", "credential_process",
                                              "sso_session",  "sso_start_url",           "sso_account_id",
                                              "sso_role_name"};
#define PLACE(name) {#name, &profile->name},
    const struct {
        const char *key, **place;
    } places[] = {PROFILE_KEYS(PLACE)};
#undef PLACE
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (strcasecmp(key, places[i].key) == 0)
            return places[i].place;
    for (size_t i = 0; i < sizeof unsupported / sizeof *unsupported; i++)
        if (strcasecmp(key, unsupported[i]) == 0)
            return &profile->unsupported;
    return NULL;
}

void aws_complete_profile(struct profile *profile, const struct profile *other)
{
#define COMPLETE(name) profile->name = first_of(profile->name, other->name);
    PROFILE_KEYS(COMPLETE)
    COMPLETE(s3_endpoint_url)
    COMPLETE(unsupported)
#undef COMPLETE
    profile->found |= other->found;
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

struct entry {
    const char *key, *value; /* no value if the line has neither = nor : */
    size_t indent;
};

static struct entry split_entry(char *line, size_t indent)
{
    char *key = strsep(&line, "=:");
    return (struct entry){trim(key), line ? bare_value(line) : NULL, indent};
}

/* These two return what is wrong with the line if a setting would be lost by it, or NULL. */
static const char *set_value(struct profile *profile, struct entry entry)
{
    const char **place = place_of(profile, entry.key);
    if (place == &profile->services && !*entry.value)
        return "must name a [services NAME] section";
    if (place && *entry.value)
        *place = place == &profile->unsupported ? entry.key : entry.value;
    bool hides_endpoint = strcasecmp(entry.key, "s3") == 0 && strcasestr(entry.value, "endpoint_url");
    return hides_endpoint ? "must be `s3 =` alone, with its settings indented on the lines below" : NULL;
}

static const char *set_nested_value(struct profile *profile, struct entry parent, struct entry entry)
{
    if (place_of(profile, *parent.value ? entry.key : parent.key))
        return "is indented, so it would continue the line before it";
    if (strcasecmp(parent.key, "s3") != 0 || !strcasestr(entry.key, "endpoint_url"))
        return NULL;
    if (!entry.value || strcasecmp(entry.key, "endpoint_url") != 0)
        return NOT_AN_ENTRY;
    if (*entry.value)
        profile->s3_endpoint_url = entry.value;
    return NULL;
}

struct bad_line aws_read_profile(char *content, const char *kind, const char *name, struct profile *profile)
{
    make_plain(content);
    /* As Python's configparser reads these files, every section inherits the values of [DEFAULT]. */
    struct profile inherited = {0}, *target = NULL;
    /* Lines that are indented further than the key before them belong to it, as under "s3 =". */
    struct entry parent = {.indent = SIZE_MAX};
    int number = 0;
    for (char *line; (line = strsep(&content, "\n"));) {
        number++;
        size_t indent = strspn(line, " \t");
        line = trim(line);
        if (!*line || *line == '#' || *line == ';')
            continue;
        if (*line == '[' && strchr(line, ']')) {
            char *section = trim(strsep(&line, "]") + 1);
            bool is_inherited = strcmp(section, "DEFAULT") == 0;
            target = section_is(section, kind, name) ? profile : is_inherited ? &inherited : NULL;
            profile->found |= target == profile;
            parent.indent = SIZE_MAX;
            continue;
        }
        struct entry entry = split_entry(line, indent);
        bool is_nested = indent > parent.indent;
        if (*line == '[' || (!is_nested && !entry.value))
            return (struct bad_line){number, NOT_AN_ENTRY};
        const char *problem = !target     ? NULL
                              : is_nested ? set_nested_value(target, parent, entry)
                                          : set_value(target, entry);
        if (problem)
            return (struct bad_line){number, problem};
        if (!is_nested)
            parent = entry;
    }
    if (profile->found)
        aws_complete_profile(profile, &inherited);
    return (struct bad_line){0};
}
