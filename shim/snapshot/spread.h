/* Growth that is spread over many sites, of which none grows. Each of a notebook's cells is a request with
 * stacks of its own, so what cell after cell leaves behind is of this kind. Callers hold the tracker's lock.
 */
#ifndef MLEAK_SNAPSHOT_SPREAD_H
#define MLEAK_SNAPSHOT_SPREAD_H

#include "shim/sites/growth.h"

struct spread {
    uint64_t requests;   /* when the level was last read */
    uint64_t since;      /* the tick at which the rise began */
    int64_t base, level; /* bytes then, and after its latest step up */
    unsigned rises, rises_seen;
};

/* Call it early in each request. */
enum growth_news spread_note_request(struct spread *spread);

/* Whether a snapshot is to seek the keeper of the site's blocks, as a part of the rise. */
bool spread_includes(const struct spread *spread, const struct mleak_site *site);

void spread_note_snapshot(struct spread *spread);

#endif
