/* Pools hand out blocks from larger segments. Each block gets a site, and the segments beneath are moved to a
 * site of the pool's own, so that no byte counts twice. Callers hold the tracker's lock. */
#ifndef MLEAK_TRACKER_POOL_BLOCKS_H
#define MLEAK_TRACKER_POOL_BLOCKS_H

#include "capture/format.h"

void pool_add_block(unsigned id, uint64_t address, uint64_t size);
void pool_remove_block(unsigned id, uint64_t address);
void pool_remove_all_blocks(unsigned id);

/* Whatever was recorded at these addresses lies beneath the pool's blocks. */
void pool_add_segment(unsigned id, uint64_t address, uint64_t size);

/* The calling thread asked the pool, which may be NULL, for more than it had. */
void pool_note_refusal(const struct mleak_pool *pool, uint64_t requested);

#endif
