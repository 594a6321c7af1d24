/* Plain paths and file://. The functions here are the members of local_filesystem. */
#ifndef MLEAK_IO_LOCAL_LOCAL_H
#define MLEAK_IO_LOCAL_LOCAL_H

#include "io/base/filesystem.h"

#include <limits.h>
#include <sys/types.h>

extern const struct filesystem local_filesystem;

/*
 * What to give the kernel for `path`. As in TensorFlow, slashes at the end are dropped and "name/.." cancels
 * out even if there is no such directory. Unlike there, ".." after a link keeps its meaning.
 */
mleak_io_code local_name(const char *path, char name[PATH_MAX], struct mleak_io_error *error);

/* Repeats after signals, unless the user interrupts. */
mleak_io_code local_open_descriptor(const char *path, const char *name, int flags, mode_t mode,
                                    int *descriptor, struct mleak_io_error *error);
/* An offset of -1 uses the descriptor's own. */
mleak_io_code local_read_descriptor(const char *path, int descriptor, off_t offset, void *buffer, size_t size,
                                    size_t *count, struct mleak_io_error *error);
mleak_io_code local_write_descriptor(const char *path, int descriptor, off_t offset, const char *data,
                                     size_t size, struct mleak_io_error *error);
mleak_io_code local_close_descriptor(const char *path, int descriptor, struct mleak_io_error *error);

/* As renameat, but fails with EEXIST if `to` is there. */
int rename_unless_taken(int directory, const char *from, const char *to);

mleak_io_code local_stat(const char *path, struct mleak_io_stat *result, struct mleak_io_error *error);
mleak_io_code local_exists(const char *path, bool *exists, struct mleak_io_error *error);
mleak_io_code local_mkdir(const char *path, bool parents, struct mleak_io_error *error);
mleak_io_code local_remove(const char *path, struct mleak_io_error *error);
mleak_io_code local_rename(const char *from, const char *to, bool overwrite, struct mleak_io_error *error);
mleak_io_code local_list(const char *path, const char *prefix, entry_visitor visit, void *context,
                         struct mleak_io_error *error);
mleak_io_code local_rmtree(const char *path, struct mleak_io_error *error);
mleak_io_code local_copy(const char *from, const char *to, bool overwrite, struct mleak_io_error *error);

#endif
