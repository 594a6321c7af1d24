/* The process that stands between the job and the reader of a snapshot. It is a frozen copy of the job, or
 * else shares the job's memory. It opens that memory itself, so the reader needs no right to trace anything.
 *
 * The job gets no signal from it, and `wait` does not see it. It holds none of the job's descriptors, and
 * ends with the job. Callers hold the tracker's lock, and are on the side stack. */
#ifndef MLEAK_SNAPSHOT_SUPERVISOR_H
#define MLEAK_SNAPSHOT_SUPERVISOR_H

#include "capture/snapshot.h"

#include <stdbool.h>
#include <sys/resource.h>

/* The reader keeps to its budget itself, unless it is starved or stuck. */
enum { WALL_PER_PROCESSOR_TIME = 5 };

enum supervision { SUPERVISION_OVER, SUPERVISION_STARTING, SUPERVISION_RUNNING };
enum snapshot_result { SNAPSHOT_FAILED, SNAPSHOT_READ, SNAPSHOT_NO_ROOM, SNAPSHOT_CANCELLED };

/* Lies in memory that is shared with the process. All zeros is none. */
struct supervisor {
    int pid;
    uint32_t state;
    enum snapshot_result result;
    uint64_t link_size; /* from the reader's reply */
    bool cancelled;
};

/* Returns false if there is no such process. One that is frozen starts its reader when `after` is over. The
 * request of one that is not must stay until it has been reaped. */
bool supervisor_start(struct supervisor *supervisor, const struct mleak_snapshot *request, bool frozen,
                      const struct supervisor *after);

static inline bool supervisor_is_over(const struct supervisor *supervisor)
{
    return __atomic_load_n(&supervisor->state, __ATOMIC_ACQUIRE) == SUPERVISION_OVER;
}

/* Reaps it if it has ended, which sets `pid` to 0, and returns the processor time that it and its reader
 * took. */
uint64_t supervisor_reap(struct supervisor *supervisor);

/* What those that were reaped have added to getrusage(RUSAGE_CHILDREN). */
extern struct rusage supervisors_usage __attribute__((visibility("hidden")));

/* Waits a moment for it to end. Returns about how long that was, in nanoseconds. */
uint64_t supervisor_await(struct supervisor *supervisor);

/* Has it end very soon, if there is one. */
void supervisor_cancel(struct supervisor *supervisor);

/* Ends it and reaps it. Needs neither the lock nor the side stack. */
void supervisor_abandon(struct supervisor *supervisor);

/* How many more bytes can be used before the job comes near its limit. May be negative. */
int64_t spare_memory(void);

#endif
