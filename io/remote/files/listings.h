/* Listing directories and ranges of keys. */
#ifndef MLEAK_IO_REMOTE_LISTINGS_H
#define MLEAK_IO_REMOTE_LISTINGS_H

#include "io/base/filesystem.h"

#include <time.h>

/* 0 for a time that is not known, or does not fit. */
int64_t in_nanoseconds(time_t modified);

/* Visits the entry that a key shows. `name` is what follows the directory, and is left as it was. */
mleak_io_code visit_first_part(char *name, entry_visitor visit, void *context, struct mleak_io_error *error);

mleak_io_code object_list(const char *path, const char *prefix, entry_visitor visit, void *context,
                          struct mleak_io_error *error);
mleak_io_code object_list_keys(struct key_range *ranges, size_t count, key_visitor visit, void *context,
                               struct mleak_io_error *error);

#endif
