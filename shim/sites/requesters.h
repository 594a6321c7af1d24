/* Gives a site on a library's own thread the user's line that it works for. That is dear to look up, so it is
 * done only as the site grows, and the line that most of the growth was for wins. Callers hold the tracker's
 * lock. */
#ifndef MLEAK_SITES_REQUESTERS_H
#define MLEAK_SITES_REQUESTERS_H

#include "capture/format.h"
#include "shim/base/map.h"

struct requesters {
    struct map by_site; /* to 1 + the number of its ballot */
    struct vector ballots;
    uint64_t small_looks;
    struct mleak_site *latest; /* that this thread is adding to, if it has no line of the user's; or NULL */
};

/* Once `latest` has its new block. */
void requesters_follow(struct requesters *requesters);

#endif
