/* What each site holds, and each resource in all. Callers hold the tracker's lock. */
#ifndef MLEAK_SITES_COUNTERS_H
#define MLEAK_SITES_COUNTERS_H

#include "capture/format.h"

#include <stdbool.h>

struct amount {
    int64_t bytes, count, reserved;
    double variance;
};

/* What start-up took gets neither a full stack nor a history, except a mapping: a pool may fill it later. */
static inline bool site_outlasts_startup(enum mleak_resource resource)
{
    return resource == MLEAK_MAPPING;
}

/* Replaces one amount by another in a single move, so that history sees no dip between them. */
void site_exchange(struct mleak_site *site, struct amount before, struct amount after);

/* For what was freed unseen, so that the statement which is running now does not get the credit. */
void site_lose(struct mleak_site *site, struct amount amount);

void site_transfer(struct mleak_site *from, struct mleak_site *to, struct amount amount);

/* Whether the site has never held more handles than now. Those it gains then are the ones worth naming. */
static inline bool site_is_at_peak(const struct mleak_site *site)
{
    return site->count >= site->peak_count && !(site->flags & MLEAK_SITE_STARTUP);
}

/* For assertions: whether each resource's total is the sum of its sites. */
bool totals_are_sound(void);

#endif
