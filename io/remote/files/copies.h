/* Copying objects, several at a time, and within the store wherever it is willing. */
#ifndef MLEAK_IO_REMOTE_COPIES_H
#define MLEAK_IO_REMOTE_COPIES_H

#include "io/remote/store/location.h"
#include "io/remote/store/pages.h"

/* Each copy's key is `new_prefix`, then the source's key without its first `old_prefix_length` bytes. */
mleak_io_code objects_copy(const struct location *from, const struct page_entry *objects, size_t count,
                           size_t old_prefix_length, const struct location *to, const char *new_prefix,
                           struct mleak_io_error *error);

#endif
