/* Removing many objects with one request: S3's DeleteObjects, which Google's XML API has too. */
#ifndef MLEAK_IO_REMOTE_REMOVAL_H
#define MLEAK_IO_REMOTE_REMOVAL_H

#include "io/remote/store/location.h"
#include "io/remote/store/pages.h"

enum { REMOVAL_BATCH = 1000 }; /* the most that either store takes */

/* As objects_remove. The batches run side by side. */
mleak_io_code objects_remove_in_batches(const struct location *at, const struct page_entry *objects,
                                        size_t count, struct mleak_io_error *error);

#endif
