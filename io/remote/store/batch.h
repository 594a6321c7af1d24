/* Removing objects with a request for each, several at a time. */
#ifndef MLEAK_IO_REMOTE_BATCH_H
#define MLEAK_IO_REMOTE_BATCH_H

#include "io/remote/store/download.h"
#include "io/remote/store/pages.h"

/* One that is already gone counts as removed. */
mleak_io_code objects_remove(const struct location *at, const struct page_entry *objects, size_t count,
                             struct mleak_io_error *error);

#endif
