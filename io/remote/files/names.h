/*
 * Files and directories over a flat set of keys. A directory is there while some key starts with its name and
 * a slash; an empty object with just that key, its marker, keeps an empty one in being.
 */
#ifndef MLEAK_IO_REMOTE_NAMES_H
#define MLEAK_IO_REMOTE_NAMES_H

#include "io/base/filesystem.h"
#include "io/remote/store/download.h"

/* NOT_FOUND if there is neither. `version` is known only for a file. */
mleak_io_code look_up(const struct location *at, struct version *version, struct mleak_io_error *error);

/* For an object that the store lacks: EISDIR if it is a directory, and else NOT_FOUND as `error` has it. */
mleak_io_code fail_as_missing_file(const struct location *at, struct mleak_io_error *error);

/* Whether a directory holds anything but its marker. */
mleak_io_code has_children(const struct location *at, bool *found, struct mleak_io_error *error);

mleak_io_code object_stat(const char *path, struct mleak_io_stat *stat, struct mleak_io_error *error);
mleak_io_code object_mkdir(const char *path, bool parents, struct mleak_io_error *error);
mleak_io_code object_remove(const char *path, struct mleak_io_error *error);
mleak_io_code object_remove_all(const char *const *paths, size_t count, struct mleak_io_error *error);
mleak_io_code object_rmtree(const char *path, struct mleak_io_error *error);
mleak_io_code object_rename(const char *from, const char *to, bool overwrite, struct mleak_io_error *error);
mleak_io_code object_copy(const char *from, const char *to, bool overwrite, struct mleak_io_error *error);

#endif
