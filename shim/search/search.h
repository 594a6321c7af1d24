/* Finds the tracked heap blocks that nothing points to, and adds them to their sites' lost_* counters.
 *
 * All memory outside the candidates counts as reachable, so sampling can hide a lost block but never accuse a
 * live one. A candidate's own contents count once it has been reached, which exposes lost cycles. */
#ifndef MLEAK_SEARCH_SEARCH_H
#define MLEAK_SEARCH_SEARCH_H

#include "shim/tables/live.h"

/* The caller holds the tracker's lock. Later calls do nothing. */
void search_for_lost_blocks(const struct live_table *live);

#endif
