/* With no stacks to sort blocks by, a small leak would be lost among a step's temporaries. So keepers are
 * sought for all new blocks together, for those of each size, and for each of the largest alone, as a buffer
 * that grows is a single block. Last come all blocks, since leaked ones may lie where temporaries did, and so
 * pass for old. */
#ifndef MLEAK_HEAP_LIVE_SEED_GROUPS_H
#define MLEAK_HEAP_LIVE_SEED_GROUPS_H

#include "heap/keepers/groups.h"
#include "heap/live/inventory.h"

/* Returns groups, which overlap. The first has all new blocks. */
GArray *group_live_seeds(const struct job *job, struct amounts least);

#endif
