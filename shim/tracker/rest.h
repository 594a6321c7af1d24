/* While the process's totals are level, the shim rests: it leaves Python's allocator unwrapped, and passes
 * over the blocks of places that have made only temporaries. When they move, it wakes. A leak recurs, so
 * missing its beginning does not hide it. docs/recording.md has the rules. Callers hold the tracker's lock.
 */
#ifndef MLEAK_TRACKER_REST_H
#define MLEAK_TRACKER_REST_H

#include "shim/gauges/gauges.h"
#include "shim/gauges/level.h"
#include "shim/tracker/sampler.h"

enum total { SMALL_BLOCKS, SMALL_OBJECTS, RESIDENT, TOTAL_COUNT };

/* Times are of work, in nanoseconds. */
struct rest {
    struct gauges *gauges;
    struct sampler *sampler;
    struct live_table *live;
    struct level levels[TOTAL_COUNT];
    uint64_t level_since, level_tick, awake_until;
    uint64_t heights;         /* the `growth_heights` that have been heeded */
    uint64_t read_at;         /* the last reading */
    uint64_t faults_of_burst; /* a count of page faults that brings the next one forward */
    uint64_t counted_until;   /* into `rested_ns` */
    uint64_t next_glance;     /* on the monotonic clock */
    int64_t arenas_at_start;
    unsigned blocks_seen; /* from malloc, since the last reading */
};

/* The hooks say how to wrap and unwrap Python's allocator. It returns whether that changed anything. */
void rest_on_wrapping(bool (*set_wrapped)(bool));

/* It starts awake, also in the child of a process that rests. */
void rest_start(struct rest *rest, struct gauges *gauges, struct sampler *sampler, struct live_table *live);

static inline bool is_resting(const struct rest *rest)
{
    return rest->sampler->is_resting;
}

/* These two may wrap or unwrap the allocator, so they are not for a hook that a signal handler may call. */
void rest_note_reading(struct rest *rest, const struct heap_statistics *heap);
void rest_check(struct rest *rest);

/* Whether it is time to see what the program is doing, as no recorded block has shown that of late. */
bool rest_wants_glance(const struct rest *rest);
void rest_note_glance(struct rest *rest);

void rest_wake(struct rest *rest);
void rest_wake_for_good(struct rest *rest);

#endif
