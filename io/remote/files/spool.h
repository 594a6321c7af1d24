/* Bytes that wait to be uploaded: in memory while the budget allows, and otherwise in a temporary file. */
#ifndef MLEAK_IO_REMOTE_SPOOL_H
#define MLEAK_IO_REMOTE_SPOOL_H

#include "io/remote/base/budget.h"
#include "io/remote/http/request.h"

struct spool {
    const char *path; /* the object's, for messages */
    struct block memory;
    int fd; /* -1 while the bytes are in memory */
    uint64_t length;
};

void spool_init(struct spool *spool, const char *path);
void spool_free(struct spool *spool);

/* Whether `length` bytes in all can be held in memory, which this sets aside. */
bool spool_fits(struct spool *spool, uint64_t length);

/* Both fill any gap with zeros. */
mleak_io_code spool_write(struct spool *spool, uint64_t offset, const void *data, size_t size,
                          struct mleak_io_error *error);
mleak_io_code spool_resize(struct spool *spool, uint64_t length, struct mleak_io_error *error);

/* Keeps its memory for the next bytes. */
void spool_empty(struct spool *spool);

struct payload spool_payload(const struct spool *spool);

#endif
