/* How much lies beneath each suspect in the graph that it was found in. */
#ifndef MLEAK_HEAP_LIVE_WEIGHTS_H
#define MLEAK_HEAP_LIVE_WEIGHTS_H

#include "heap/graph/graph.h"
#include "heap/live/suspects.h"

/* `nodes` has the node of each suspect from the `first` on. Fills in their amounts and `outer`. Returns the
 * nearest of them above each node, or NO_SUSPECT; the caller frees that. */
int *weigh_suspects(struct graph *graph, const struct inventory *earlier, GArray *suspects, guint first,
                    const GArray *nodes);

#endif
