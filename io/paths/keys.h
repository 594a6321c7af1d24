/* The files and directories that a store's keys imply. */
#ifndef MLEAK_IO_PATHS_KEYS_H
#define MLEAK_IO_PATHS_KEYS_H

#include "io/base/filesystem.h"

/* `name` is lent. It is the start of the key, without a slash at its end. */
typedef mleak_io_code (*implied_visitor)(void *context, const char *name, bool is_directory,
                                         struct mleak_io_error *error);

/*
 * Visits each directory on the way to `key` that was not on the way to `*previous`, and then the file, if the
 * key names one. It stops at a part that listings leave out. `*previous`, which may be NULL, becomes a copy
 * of the key, for the caller to free.
 */
mleak_io_code visit_implied(const char *key, char **previous, implied_visitor visit, void *context,
                            struct mleak_io_error *error);

#endif
