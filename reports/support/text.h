#ifndef MLEAK_SUPPORT_TEXT_H
#define MLEAK_SUPPORT_TEXT_H

#include <stdbool.h>
#include <string.h>

/* `text` may be NULL, and `parts` ends with that. */
static inline bool contains_any(const char *text, const char *const *parts)
{
    for (; text && *parts; parts++)
        if (strstr(text, *parts))
            return true;
    return false;
}

#endif
