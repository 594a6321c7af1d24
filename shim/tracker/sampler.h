/* Chooses which heap blocks to record, in two stages.
 *
 * The first is a countdown of bytes in each thread, and costs a subtraction. The second takes the lock and
 * thins out the places that allocate most, so that a quiet line that leaks beside a busy one that does not is
 * still seen closely. A block is recorded with the inverse of its chance as its weight, so sums are unbiased.
 */
#ifndef MLEAK_TRACKER_SAMPLER_H
#define MLEAK_TRACKER_SAMPLER_H

#include "shim/base/thread.h"
#include "shim/clock/work_clock.h"
#include "shim/tables/live.h"

enum { NEVER_SAMPLED_SIZE = 128 << 10 };

static inline bool sampler_skips(size_t size)
{
    return LIKELY(size < this_thread.small_below && (this_thread.countdown -= (int64_t)size) >= 0);
}

enum { SAMPLER_PLACES = 1024 };

/* A caller, with the Python instruction above it. Several may share one of these. */
struct sampled_place {
    float keeps_until; /* a tick; one of its sites was lately found to keep blocks */
    uint16_t recent_looks;
    uint8_t lone_blocks; /* that were recorded while their site had no other */
    bool is_favoured;
};

/* A look is a block that passes the first stage. */
struct sampler {
    const struct work_clock *clock;
    const struct live_table *live;
    uint64_t random;
    uint32_t exact_left;
    double interval;    /* mean bytes between two looks */
    double always_from; /* blocks of this size are looked at without waiting for the countdown */
    double quota;       /* a place looked at more often than this is thinned */
    uint64_t period_start;
    uint32_t looks, direct_looks, records;
    double share; /* of the budget, in this period */
    bool paused;
    bool has_recorded; /* or has thinned, in this period */
    bool is_resting;   /* see rest.h */
    struct sampled_place places[SAMPLER_PLACES];
    struct sampled_place *latest; /* of the block that was last weighed, or NULL if that was not looked up */
    bool sampled_latest;
};

/* The rate adapts to the clock, and to the size of the table. */
void sampler_start(struct sampler *sampler, const struct work_clock *clock, const struct live_table *live);

/* Each thread stops sampling at its next look. */
void sampler_record_exactly(struct sampler *sampler, bool on);

/* For a block that was not skipped: its weight, or 0 to leave it out. Needs the tracker's lock. */
uint32_t sampler_weigh(struct sampler *sampler, size_t size, const void *caller);

/* For a block that was just recorded. Its place is thinned less while the site keeps blocks and has few
 * samples of them, as the verdict may then depend on having more. It also shows which places make only
 * temporaries. */
void sampler_note_site(struct sampler *sampler, const struct mleak_site *site, uint32_t weight);

/* Makes this thread skip all that it can from now on. */
void sampler_stop_thread(void);

#endif
