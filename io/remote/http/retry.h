/* When to try a request again, and when to give up. */
#ifndef MLEAK_IO_REMOTE_RETRY_H
#define MLEAK_IO_REMOTE_RETRY_H

#include "io/remote/http/attempt.h"

/* Where one request is tried, again and again. Several slots run in parallel. */
struct slot {
    struct attempt attempt; /* the slot is free if this has no request */
    int64_t resume_at;
    int64_t failing_since; /* or 0 */
    unsigned failures_in_a_row, stalls;
};

static inline int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* When the attempt in flight will have been silent for too long. */
int64_t stalled_at(const struct slot *slot);

/* After a failure that `error` describes: sets `resume_at`, or else adds that it gave up and returns false.
 */
bool schedule_retry(struct slot *slot, struct mleak_io_error *error);

#endif
