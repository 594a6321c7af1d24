/* The line that adds to a Python container is the one that last enlarged its store: a list's array, a dict's
 * table, a deque's blocks. Those are few and small, so sampling would miss them. While a site grows, a block
 * is therefore recorded for certain if it is the largest yet that its place in the code has asked for.
 *
 * The GIL is the only lock here. Where there is none, a race costs one record. */
#ifndef MLEAK_SNAPSHOT_STORES_H
#define MLEAK_SNAPSHOT_STORES_H

#include "shim/base/thread.h"

/* From these sizes on, a new block and a resized one may be a store. SIZE_MAX while nothing grows. */
extern struct store_sizes {
    size_t allocated, resized;
} stores_from __attribute__((visibility("hidden")));

void stores_watch(void);
void stores_stop_watching(void);

/* The same goes for the links of a chain, but only a reader can tell which blocks those are. For a while
 * after it has given their size, the sampler looks at every such block, and takes those of places that make
 * few. Callers hold the tracker's lock. */
extern struct link_watch {
    size_t smallest, largest;
    uint32_t looks_left;
} watched_links __attribute__((visibility("hidden")));

/* `size` is as the allocator has rounded it. 0 changes nothing. */
void links_watch(size_t size);

/* For a block that Python is about to allocate. */
bool store_sets_record(size_t size);

#endif
