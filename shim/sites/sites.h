/* A site is a resource and a stack, with counters of what it holds and their history. Sites live in the
 * capture. Callers hold the tracker's lock. */
#ifndef MLEAK_SITES_SITES_H
#define MLEAK_SITES_SITES_H

#include "shim/stack/stack.h"

struct amount {
    int64_t bytes, count, reserved;
    double variance;
};

/* What start-up took gets neither a full stack nor a history, except a mapping: a pool may fill it later. */
static inline bool site_outlasts_startup(enum mleak_resource resource)
{
    return resource == MLEAK_MAPPING;
}

bool sites_start(void);

/* Never NULL: a stack for which there is no room gets the resource's overflow site. */
struct mleak_site *site_for(enum mleak_resource resource, mleak_ref pool, const struct stack *stack,
                            uint16_t flags);

/* A cache of the latest sites, by any key that determines one. NULL if it has none. */
struct mleak_site *site_cache_get(uint64_t key);
void site_cache_put(uint64_t key, struct mleak_site *site);

/* Replaces one amount by another in a single move, so that history sees no dip between them. */
void site_exchange(struct mleak_site *site, struct amount before, struct amount after);

void site_transfer(struct mleak_site *from, struct mleak_site *to, struct amount amount);

/* Whether the site has never held more handles than now. Those it gains then are the ones worth naming. */
bool site_is_at_peak(const struct mleak_site *site);
void site_add_name(struct mleak_site *site, const char *name);

#endif
