/* The least that a site held in each epoch. Callers hold the tracker's lock. */
#ifndef MLEAK_SITES_HISTORY_H
#define MLEAK_SITES_HISTORY_H

#include "capture/format.h"

/* `ref` is 0 before the first point, and changes when the history moves. */
void history_add_point(mleak_ref *ref, struct mleak_point point);

/* Before a site's counters change. Saves the epoch in which it was last touched, and those since. */
void history_catch_up(struct mleak_site *site);

/* After they have changed. */
void history_note_low(struct mleak_site *site);

/* The fewest bytes that the site has held since the epoch of that tick began. */
float history_least_since(const struct mleak_site *site, uint64_t tick);

#endif
