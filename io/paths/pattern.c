#include "io/paths/pattern.h"

#include "io/base/path.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const struct part any_name = {.text = "*", .prefix = "", .wildcards = "*", .ending = ""};

static char *keep(char **room, const char *text, size_t length)
{
    char *copy = memcpy(*room, text, length);
    copy[length] = '\0';
    *room += length + 1;
    return copy;
}

static void split_part(struct part *part, char **room)
{
    const char *from = part->text;
    char *to = *room;
    while (*from && !strchr("*?[", *from)) {
        if (*from == '\\' && from[1])
            from++;
        *to++ = *from++;
    }
    *to = '\0';
    part->prefix = *room;
    part->wildcards = from;
    *room = to + 1;
}

struct pattern *pattern_parse(const char *text, bool recursive, bool keeps_slashes)
{
    size_t most_parts = 2;
    for (const char *slash = text; (slash = strchr(slash, '/')); slash++)
        most_parts++;
    /* The strings follow the parts: each character at most twice, and three terminators for each part. */
    struct pattern *pattern =
        malloc(sizeof *pattern + most_parts * (sizeof(struct part) + 3) + 2 * strlen(text));
    if (!pattern)
        return NULL;
    char *room = (char *)(pattern->parts + most_parts);
    size_t length = scheme_length(text);
    length += strspn(text + length, "/");
    /* As in TensorFlow, "f*" gives "./f". */
    pattern->root = strcspn(text, "*?[\\") < strcspn(text, "/") ? "./" : keep(&room, text, length);
    pattern->count = 0;
    for (text += length; *text;) {
        struct part *part = &pattern->parts[pattern->count++];
        length = strcspn(text, "/");
        size_t slashes = strspn(text + length, "/");
        part->text = keep(&room, text, length);
        part->ending = keep(&room, text + length, keeps_slashes || !slashes ? slashes : 1);
        part->is_recursive = recursive && strcmp(part->text, "**") == 0;
        split_part(part, &room);
        text += length + slashes;
        /* At the end, it stands for everything in those directories. */
        if (part->is_recursive && !slashes) {
            part->ending = "/";
            pattern->parts[pattern->count++] = any_name;
        }
    }
    return pattern;
}

bool part_matches(const struct part *part, const char *name)
{
    if (!*part->wildcards)
        return strcmp(part->prefix, name) == 0;
    /* The commonest patterns are PREFIX*SUFFIX, for which fnmatch would convert each name to wide letters. */
    const char *suffix = part->wildcards + 1;
    if (*part->wildcards != '*' || strpbrk(suffix, "*?[\\"))
        return fnmatch(part->text, name, 0) == 0;
    size_t length = strlen(name), prefix_length = strlen(part->prefix), suffix_length = strlen(suffix);
    return length >= prefix_length + suffix_length && memcmp(name, part->prefix, prefix_length) == 0 &&
           strcmp(name + length - suffix_length, suffix) == 0;
}
