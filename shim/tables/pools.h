/* Each pool's name and totals. Callers hold the tracker's lock, but for pool_named. */
#ifndef MLEAK_TABLES_POOLS_H
#define MLEAK_TABLES_POOLS_H

#include "capture/format.h"

enum { MOST_POOLS = 256 };

/* This image's record of each pool. All zeros is an empty one. */
struct pool_table {
    mleak_ref records[MOST_POOLS];
};

/* Returns the pool's id, which outlasts fork, or 0 when there are too many. */
unsigned pool_named(const char *name, enum mleak_resource resource, int device, uint16_t flags);

/* Made at first use. NULL for an id that is no pool's, and when the capture has no room. */
struct mleak_pool *pool_record(struct pool_table *table, unsigned id);

void pool_state_reserved(struct pool_table *table, unsigned id, uint64_t bytes);

/* What all pools of the same memory hold and have not handed out. */
int64_t pools_cached_beside(const struct pool_table *table, const struct mleak_pool *pool);

#endif
