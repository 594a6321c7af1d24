/* Which sites have grown enough to be worth a snapshot. This is no verdict: loading a data set grows too.
 * Callers hold the tracker's lock. */
#ifndef MLEAK_SITES_GROWTH_H
#define MLEAK_SITES_GROWTH_H

#include "capture/format.h"

#include <stdbool.h>

/* In rising order of urgency. */
enum growth_news {
    NOTHING_GROWS,
    SITE_BEGINS_TO_GROW,
    SITE_HAS_DOUBLED, /* since a snapshot last saw it growing */
    SITE_HAS_GROWN    /* and no snapshot has seen that */
};

/* The most urgent since the last snapshot. */
extern enum growth_news growth_news __attribute__((visibility("hidden")));

/* Counts the times that a growing site has stood higher than ever, beyond any doubt from sampling. The news
 * above lasts for as long as a site that once grew stays in use. */
extern uint64_t growth_heights __attribute__((visibility("hidden")));

void growth_start(void);

/* Whether there is news. That a site begins to grow lapses when the job has gone on as long again without. */
bool growth_goes_on(void);

/* Call it when the site's history has gained a point. */
void growth_note_epoch(const struct mleak_site *site);

enum snapshot_cause {
    SNAPSHOT_OF_GROWTH,
    SNAPSHOT_IN_PLACE_OF_ONE, /* that was never read, so that what it noted has not been seen after all */
    SNAPSHOT_DEMANDED,
    SNAPSHOT_OF_REFUSAL /* a census of a device's memory, whether or not that grows */
};

/* Each implies the one before. */
struct site_growth {
    bool is_growing;  /* or has been */
    bool is_sizeable; /* enough to be part of a finding */
    bool is_urgent;   /* it has grown much since a snapshot last saw it */
};

/* Notes that a snapshot sees the site as it is now. Whoever demands one may have seen growth that is too
 * brief to show in the history, so all that has changed of late then counts. */
struct site_growth growth_note_snapshot(const struct mleak_site *site, enum snapshot_cause cause);

#endif
