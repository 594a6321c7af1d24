/*
 * Decides when a reader takes its bytes from a stream. That saves the pause between requests, a large window
 * and a copy, and the network works while the caller does. But it is one connection, and stores limit the
 * speed of each: a reader that waits long for its stream, or leaps about, goes back to windows, which are
 * fetched in parallel.
 */
#ifndef MLEAK_IO_REMOTE_STREAM_POLICY_H
#define MLEAK_IO_REMOTE_STREAM_POLICY_H

#include "io/remote/store/download.h"

/* A zeroed one has not begun. */
struct stream_policy {
    struct stream *stream;
    size_t measured;   /* how far the stream has been found fast enough */
    int64_t waited_ms; /* since then */
    bool prefers_windows;
};

/* Whether there is now a stream at `offset`, which must lie within the object. */
bool stream_policy_seek(struct stream_policy *policy, const struct location *at,
                        const struct version *version, uint64_t offset);
/* A `version` that is not known becomes the stream's. */
mleak_io_code stream_policy_read(struct stream_policy *policy, struct version *version, char *to, size_t size,
                                 size_t *count, struct mleak_io_error *error);
void stream_policy_reset(struct stream_policy *policy);

/*
 * Shards are read one after another, each from start to end. So where the last large object of a directory
 * was read that way, the next is opened as a stream, and takes one request in all.
 */
void stream_policy_remember(const struct location *at, bool was_read_through);
bool stream_policy_expects_reading_through(const struct location *at);

#endif
