#include "io/base/path.h"

#include <string.h>

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

size_t scheme_length(const char *path)
{
    if (!is_letter(*path))
        return 0;
    const char *end = path;
    while (is_letter(*end) || (*end >= '0' && *end <= '9') || *end == '.')
        end++;
    return strncmp(end, "://", SEPARATOR_LENGTH) == 0 ? (size_t)(end - path) + SEPARATOR_LENGTH : 0;
}

const char *separator_after(const char *directory)
{
    size_t length = strlen(directory);
    return length && directory[length - 1] == '/' ? "" : "/";
}

bool is_listable(const char *name, size_t length)
{
    return length > 2 || strncmp(name, "..", length) != 0;
}
