/* Listing the directories of a walk from keys that were read ahead. */
#ifndef MLEAK_IO_REMOTE_WALKS_H
#define MLEAK_IO_REMOTE_WALKS_H

#include "io/base/filesystem.h"
#include "io/remote/store/location.h"

mleak_io_code object_list_in_walk(struct read_ahead **ahead, const char *top, const char *path,
                                  entry_visitor visit, void *context, struct mleak_io_error *error);
void object_end_walk(struct read_ahead *ahead);

/*
 * This process may have made or removed `key` in the bucket of `at`, and walks must not go on from what they
 * read before. A key that ends in a slash, or is empty, stands for all that start with it.
 */
void walks_note_change(const struct location *at, const char *key);

#endif
