#include "io/paths/keys.h"

#include "io/base/path.h"

#include <stdlib.h>
#include <string.h>

mleak_io_code visit_implied(const char *key, char **previous, implied_visitor visit, void *context,
                            struct mleak_io_error *error)
{
    size_t shared = 0;
    while (*previous && key[shared] && key[shared] == (*previous)[shared])
        shared++;
    free(*previous);
    char *copy = *previous = strdup(key);
    if (!copy)
        return io_fail_memory(error, key);
    for (char *part = copy, *end;; part = end + 1) {
        end = strchrnul(part, '/');
        if (!is_listable(part, (size_t)(end - part)))
            return MLEAK_IO_OK;
        if (!*end)
            return visit(context, copy, false, error);
        if (end < copy + shared)
            continue;
        *end = '\0';
        mleak_io_code code = visit(context, copy, true, error);
        *end = '/';
        IO_TRY(code);
    }
}
