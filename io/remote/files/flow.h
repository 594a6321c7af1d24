/*
 * Decides when a reader takes its bytes from a stream. That saves the pause between requests, a large window
 * and a copy, and the network works while the caller does. But it is one connection, and stores limit the
 * speed of each: a reader that waits long for its stream, or leaps about, goes back to windows, which are
 * fetched in parallel.
 */
#ifndef MLEAK_IO_REMOTE_FLOW_H
#define MLEAK_IO_REMOTE_FLOW_H

#include "io/remote/store/download.h"

/* A zeroed one has not begun. */
struct flow {
    struct stream *stream;
    size_t judged;     /* how far the stream has been found fast enough */
    int64_t waited_ms; /* since then */
    bool prefers_windows;
};

/* Whether there is now a stream at `offset`, which must lie within the object. */
bool flow_reach(struct flow *flow, const struct location *at, const struct version *version, uint64_t offset);
mleak_io_code flow_read(struct flow *flow, char *to, size_t size, size_t *count,
                        struct mleak_io_error *error);
void flow_stop(struct flow *flow);

#endif
