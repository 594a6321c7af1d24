/* Chooses which heap blocks to record, in two stages.
 *
 * The first is a countdown of bytes in each thread, and costs a subtraction. The second takes the lock and
 * thins out the places that allocate most, so that a quiet line that leaks beside a busy one that does not is
 * still seen closely. A block is recorded with the inverse of its chance as its weight, so sums are unbiased.
 */
#ifndef MLEAK_TRACKER_SAMPLER_H
#define MLEAK_TRACKER_SAMPLER_H

#include "shim/base/thread.h"

enum { NEVER_SAMPLED_SIZE = 128 << 10 };

static inline bool sampler_skips(size_t size)
{
    return LIKELY(size < this_thread.small_below && (this_thread.countdown -= (int64_t)size) > 0);
}

void sampler_start(void);

/* Each thread stops sampling at its next look. */
void sampler_record_exactly(bool on);

/* For a block that was not skipped: its weight, or 0 to leave it out. Needs the tracker's lock. */
uint32_t sampler_weigh(size_t size, const void *caller);

/* Makes this thread skip all that it can from now on. */
void sampler_stop_thread(void);

#endif
