/* Pools hand out blocks from larger segments. Each block gets a site, and the segments beneath are moved to a
 * site of the pool's own, so that no byte counts twice. Callers hold the tracker's lock, but for pool_named.
 */
#ifndef MLEAK_TABLES_POOLS_H
#define MLEAK_TABLES_POOLS_H

#include "shim/capture/format.h"

#include <stdbool.h>

/* Returns the pool's id, which outlasts fork, or 0 when there are too many. */
unsigned pool_named(const char *name, enum mleak_resource resource, int device, uint16_t flags);

/* Made at first use. NULL for an id that is no pool's, and when the capture has no room. */
struct mleak_pool *pool_record(unsigned id);

void pool_add_block(unsigned id, uint64_t address, uint64_t size);
void pool_remove_block(unsigned id, uint64_t address);
void pool_remove_all_blocks(unsigned id);

/* Whatever was recorded at these addresses lies beneath the pool's blocks. */
void pool_add_segment(unsigned id, uint64_t address, uint64_t size);

void pool_state_reserved(unsigned id, uint64_t bytes);

/* What all pools of the same memory hold and have not handed out. */
int64_t pools_cached_beside(const struct mleak_pool *pool);

/* After fork. */
void pools_forget(void);

#endif
