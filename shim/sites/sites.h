/* A site is a resource, a pool and the stack that allocated. Sites live in the capture, and this finds them.
 * Callers hold the tracker's lock. */
#ifndef MLEAK_SITES_SITES_H
#define MLEAK_SITES_SITES_H

#include "shim/base/map.h"
#include "shim/stack/stack.h"

struct site_index {
    struct map by_stack;
    struct vector recent;
    mleak_ref overflow[MLEAK_RESOURCE_COUNT];
};

/* Begins an empty one. Returns false when out of memory. */
bool site_index_start(struct site_index *index);

/* Never NULL: a stack for which there is no room gets the resource's overflow site. */
struct mleak_site *site_for(struct site_index *index, enum mleak_resource resource, mleak_ref pool,
                            const struct stack *stack, uint16_t flags);

/* A cache of the latest sites, by any key that determines one. NULL if it has none. */
struct mleak_site *site_cache_get(const struct site_index *index, uint64_t key);
void site_cache_put(struct site_index *index, uint64_t key, struct mleak_site *site);

#endif
