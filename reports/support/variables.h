#ifndef MLEAK_SUPPORT_VARIABLES_H
#define MLEAK_SUPPORT_VARIABLES_H

#include <glib.h>

/* An environment variable, or NULL if it is unset or empty. */
static inline const char *nonempty_variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

#endif
