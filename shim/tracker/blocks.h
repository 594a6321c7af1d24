/* The slow paths of the heap hooks. Each takes the tracker's lock itself and preserves errno. */
#ifndef MLEAK_TRACKER_BLOCKS_H
#define MLEAK_TRACKER_BLOCKS_H

#include "shim/tables/live.h"
#include "shim/tracker/sampler.h"

/* For a block that the sampler did not skip, or NULL. Returns the block. `flags` is 0 or ENTRY_OBJECT. */
void *block_allocated(void *block, size_t size, const void *caller, uint8_t flags);

/* For a request that failed for want of memory. block_allocated calls it, when errno says so. */
void block_refused(size_t size);

static inline void *block_offered(void *block, size_t size, const void *caller)
{
    live_front_prefetch(block);
    return sampler_skips(size) ? block : block_allocated(block, size, caller, 0);
}

/* Call before the real free, after which another thread may get the same address. */
void block_release(const void *block);

static inline void block_freeing(const void *block)
{
    if (UNLIKELY(live_may_have_block(block)))
        block_release(block);
}

/* The same, but only for one of Python's small objects. */
void object_release(const void *object);

enum { MOST_SHARES = 4 };

/* A block's entries while the allocator resizes it. */
struct resize {
    struct entry entries[MOST_SHARES];
    size_t count;
    bool skipped; /* by the sampler, at its new size */
};

void resize_take_entries(struct resize *resize, const void *block);

/* Returns false if there is nothing to record, and so no need for resize_end. */
static inline bool resize_begin(struct resize *resize, const void *block, size_t size)
{
    resize->count = 0;
    resize->skipped = this_thread.in_allocator || sampler_skips(size);
    if (UNLIKELY(live_may_have_block(block)))
        resize_take_entries(resize, block);
    return resize->count || !resize->skipped;
}

void resize_failed(struct resize *resize, size_t size);

/* `block` is NULL if the old one was freed. */
void resize_end(struct resize *resize, void *block, size_t size, const void *caller, uint8_t flags);

#endif
