#ifndef MLEAK_IO_REMOTE_DOWNLOAD_H
#define MLEAK_IO_REMOTE_DOWNLOAD_H

#include "io/remote/store/location.h"

#include <string.h>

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
    char etag[ETAG_SIZE], nonce[NONCE_SIZE];
};

static inline bool same_content(const struct version *a, const struct version *b)
{
    return a->size == b->size && (a->size == 0 || strcmp(a->etag, b->etag) == 0);
}

mleak_io_code object_head(const struct location *at, const char *key, struct version *version,
                          struct mleak_io_error *error);

/* ABORTED, for a version that the store no longer has. */
mleak_io_code fail_as_changed(const char *path, bool is_removed, struct mleak_io_error *error);

/*
 * Reads from `version`, and is ABORTED if the store now has another. If `version` is not known, it becomes
 * the current one, unless `offset` is past the end. `*count` is short at the end, and for the largest of
 * reads.
 */
mleak_io_code object_fetch(const struct location *at, struct version *version, uint64_t offset, char *to,
                           size_t size, size_t *count, struct mleak_io_error *error);

/* One range of one version, read over several calls from a request that stays open between them. */
struct stream;

/* NULL if there is no room for one. `offset` must lie within the object, or be 0 if `version` is not known.
 */
struct stream *stream_open(const struct location *at, const struct version *version, uint64_t offset,
                           size_t size);
/* False unless `offset` is in the range, and at `most` so far ahead. */
bool stream_skip_to(struct stream *stream, const struct version *version, uint64_t offset, size_t most);
const struct version *stream_version(const struct stream *stream); /* known after the first read */
size_t stream_position(const struct stream *stream);               /* bytes read or skipped */
bool stream_is_finished(const struct stream *stream);
/* `*count` is short at the end of the range. After that or a failure, the stream can only be closed. */
mleak_io_code stream_read(struct stream *stream, char *to, size_t size, size_t *count,
                          struct mleak_io_error *error);
void stream_close(struct stream *stream); /* or NULL */

#endif
