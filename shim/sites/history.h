/* The least that a site held in each epoch. Callers hold the tracker's lock. */
#ifndef MLEAK_SITES_HISTORY_H
#define MLEAK_SITES_HISTORY_H

#include "capture/format.h"

#include <stdbool.h>

/* `ref` is 0 before the first point, and changes when the history moves. */
void history_add_point(mleak_ref *ref, struct mleak_point point);

/* Before a site's counters change. Saves the epoch in which it was last touched, and those since. */
void history_catch_up(struct mleak_site *site);

/* After they have changed. */
void history_note_low(struct mleak_site *site);

/* Whether the site has held at least so many bytes ever since that tick. */
bool history_stays_above(const struct mleak_site *site, float bytes, uint64_t since);

#endif
