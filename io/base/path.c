#include "io/base/path.h"

#include <stdbool.h>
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
