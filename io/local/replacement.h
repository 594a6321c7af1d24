/* A temporary file that takes the place of another once it is safely on the disk. */
#ifndef MLEAK_IO_LOCAL_REPLACEMENT_H
#define MLEAK_IO_LOCAL_REPLACEMENT_H

#include "io/local/local.h"

struct replacement;

/* Leaves `*replacement` NULL if `name` is a device or a pipe, which can only be written in place. */
mleak_io_code replacement_begin(const char *path, const char *name, unsigned flags,
                                struct replacement **replacement, int *descriptor,
                                struct mleak_io_error *error);

/* Both close the descriptor and release the replacement. */
mleak_io_code replacement_commit(struct replacement *replacement, const char *path, int descriptor,
                                 struct mleak_io_error *error);
void replacement_abandon(struct replacement *replacement, int descriptor);

#endif
