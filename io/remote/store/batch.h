/* Removing and copying objects within the store, several at a time. */
#ifndef MLEAK_IO_REMOTE_BATCH_H
#define MLEAK_IO_REMOTE_BATCH_H

#include "io/remote/store/download.h"
#include "io/remote/store/pages.h"

/* One that is already gone counts as removed. */
mleak_io_code objects_remove(const struct location *at, const struct page_entry *objects, size_t count,
                             struct mleak_io_error *error);

/* Each copy's key is `new_prefix`, then the source's key without its first `old_prefix_length` bytes. */
mleak_io_code objects_copy(const struct location *from, const struct page_entry *objects, size_t count,
                           size_t old_prefix_length, const struct location *to, const char *new_prefix,
                           struct mleak_io_error *error);

#endif
