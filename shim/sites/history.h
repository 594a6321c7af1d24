/* The least that a site held in each epoch. Callers hold the tracker's lock. */
#ifndef MLEAK_SITES_HISTORY_H
#define MLEAK_SITES_HISTORY_H

#include "capture/format.h"

/* Before a site's counters change. Saves the epoch in which it was last touched, and those since. */
void history_catch_up(struct mleak_site *site);

/* After they have changed. */
void history_note_low(struct mleak_site *site);

#endif
