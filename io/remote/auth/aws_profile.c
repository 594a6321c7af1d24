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

static bool is_among(const char *key, const char *const *keys)
{
    while (*keys && strcasecmp(key, *keys) != 0)
        keys++;
    return *keys;
}

static bool is_unsupported(const char *key)
{
    static const char *const keys[] = {
        "role_arn",       "web_identity_token_file", "sso_session", "sso_start_url",
        "sso_account_id", "sso_role_name",           NULL};
    return is_among(key, keys);
}

static bool is_known(const char *key)
{
#define NAME(name) #name,
    static const char *const keys[] = {PROFILE_KEYS(NAME) NULL};
#undef NAME
    return is_among(key, keys) || is_unsupported(key);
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
static void normalize_text(char *content)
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
    key = trim(key);
    /* A command's quotes and number signs are its own. */
    bool is_command = strcasecmp(key, "credential_process") == 0;
    return (struct entry){key, !line ? NULL : is_command ? trim(line) : bare_value(line), indent};
}

/* These three return what is wrong with the line if a setting would be lost by it, or NULL. */
static const char *set_value(struct profile *profile, struct entry entry)
{
    if (!*entry.value)
        return strcasecmp(entry.key, "services") == 0 ? "must name a [services NAME] section" : NULL;
#define MATCH(name)                        \
    if (strcasecmp(entry.key, #name) == 0) \
        profile->name = entry.value;
    PROFILE_KEYS(MATCH)
#undef MATCH
    if (is_unsupported(entry.key))
        profile->unsupported = entry.key;
    bool hides_endpoint = strcasecmp(entry.key, "s3") == 0 && strcasestr(entry.value, "endpoint_url");
    return hides_endpoint ? "must be `s3 =` alone, with its settings indented on the lines below" : NULL;
}

static const char *set_nested_value(struct profile *profile, struct entry parent, struct entry entry)
{
    if (is_known(*parent.value ? entry.key : parent.key) || strcasecmp(parent.key, "credential_process") == 0)
        return "is indented, so it would continue the line before it";
    if (strcasecmp(parent.key, "s3") != 0 || !strcasestr(entry.key, "endpoint_url"))
        return NULL;
    if (!entry.value || strcasecmp(entry.key, "endpoint_url") != 0)
        return NOT_AN_ENTRY;
    if (*entry.value)
        profile->s3_endpoint_url = entry.value;
    return NULL;
}

/* A line that is indented further than `parent`, the last key, belongs to it, as under "s3 =". */
static const char *read_entry(struct profile *profile, struct entry *parent, struct entry entry)
{
    if (entry.indent > parent->indent)
        return set_nested_value(profile, *parent, entry);
    *parent = entry;
    return entry.value ? set_value(profile, entry) : NOT_AN_ENTRY;
}

struct bad_line aws_read_profile(char *content, const char *kind, const char *name, struct profile *profile)
{
    normalize_text(content);
    /* As Python's configparser reads these files, every section inherits the values of [DEFAULT]. */
    struct profile inherited = {0}, other = {0}, *target = &other;
    struct entry parent = {.indent = SIZE_MAX};
    int number = 0;
    for (char *line; (line = strsep(&content, "\n"));) {
        number++;
        size_t indent = strspn(line, " \t");
        line = trim(line);
        if (!*line || *line == '#' || *line == ';')
            continue;
        if (*line != '[') {
            const char *problem = read_entry(target, &parent, split_entry(line, indent));
            /* In other sections, only a line that cannot be parsed matters. */
            if (problem && (target != &other || !parent.value))
                return (struct bad_line){number, problem};
            continue;
        }
        char *section = trim(strsep(&line, "]") + 1);
        if (!line)
            return (struct bad_line){number, NOT_AN_ENTRY};
        target = strcmp(section, "DEFAULT") == 0 ? &inherited : &other;
        if (section_is(section, kind, name))
            target = profile;
        target->found = true;
        parent.indent = SIZE_MAX;
    }
    if (profile->found)
        aws_complete_profile(profile, &inherited);
    return (struct bad_line){0};
}

/* Unquotes the word in place. Returns what follows it, or NULL if it is left open. */
static char *end_word(char *from)
{
    char *to = from, quote = '\0';
    for (; *from && (quote || (*from != ' ' && *from != '\t')); from++) {
        if (*from == '\\' && (!quote || (quote == '"' && (from[1] == '"' || from[1] == '\\')))) {
            if (!*++from)
                return NULL;
            *to++ = *from;
        } else if (*from == quote) {
            quote = '\0';
        } else if (!quote && (*from == '"' || *from == '\'')) {
            quote = *from;
        } else {
            *to++ = *from;
        }
    }
    from += *from != '\0';
    *to = '\0';
    return quote ? NULL : from;
}

bool aws_split_command(char *line, char **words)
{
    while (line && *(line += strspn(line, " \t"))) {
        *words++ = line;
        line = end_word(line);
    }
    *words = NULL;
    return line;
}
