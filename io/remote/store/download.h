#ifndef MLEAK_IO_REMOTE_DOWNLOAD_H
#define MLEAK_IO_REMOTE_DOWNLOAD_H

#include "io/remote/store/location.h"

static inline size_t at_most(uint64_t a, size_t b)
{
    return a < b ? (size_t)a : b;
}

/* Servers check their data in blocks of about this size, and read whole ones whatever the range. */
enum { STORE_BLOCK = 1 << 20 };

/* One version of an object. A zeroed one is not known yet. */
struct version {
    bool known;
    uint64_t size;
    time_t modified;
    char etag[ETAG_SIZE], stamp[STAMP_SIZE];
};

mleak_io_code object_head(const struct location *at, const char *key, struct version *version,
                          struct mleak_io_error *error);

/*
 * Reads from `version`, and is ABORTED if the store now has another. If `version` is not known, `offset` must
 * be 0, and it becomes the current one. `*count` is short at the end, and for the largest of reads.
 */
mleak_io_code object_fetch(const struct location *at, struct version *version, uint64_t offset, char *to,
                           size_t size, size_t *count, struct mleak_io_error *error);

#endif
