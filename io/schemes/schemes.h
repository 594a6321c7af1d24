/* Which file system serves a path. */
#ifndef MLEAK_IO_SCHEMES_H
#define MLEAK_IO_SCHEMES_H

#include "io/base/filesystem.h"

/* UNIMPLEMENTED for a scheme that has none. */
mleak_io_code filesystem_of(const char *path, const struct filesystem **filesystem,
                            struct mleak_io_error *error);

#endif
