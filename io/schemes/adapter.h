/* Presents a registered table as a `struct filesystem`, filling its gaps and checking its answers. */
#ifndef MLEAK_IO_SCHEMES_ADAPTER_H
#define MLEAK_IO_SCHEMES_ADAPTER_H

#include "io/schemes/registry.h"

/* Each fills in its half of the members. They find their registration by the scheme of a path. */
void adapt_files(struct filesystem *adapter);
void adapt_paths(struct filesystem *adapter);

/* Calls a member of a table, and leaves any failure well described in `error`, which may be NULL. */
#define CALL_MEMBER(error, path, member, ...)                                     \
    __extension__({                                                               \
        struct mleak_io_error described;                                          \
        described.code = MLEAK_IO_OK;                                             \
        adopt_result((member)(__VA_ARGS__, &described), &described, path, error); \
    })

mleak_io_code adopt_result(mleak_io_code code, const struct mleak_io_error *described, const char *path,
                           struct mleak_io_error *error);

static inline mleak_io_code fail_unsupported(struct mleak_io_error *error, const char *path,
                                             const char *action)
{
    return io_fail(error, MLEAK_IO_UNIMPLEMENTED, path, "this file system cannot %s", action);
}

#endif
