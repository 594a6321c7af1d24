/* A container's latest item is often still in the variable that it was added from, which is the shorter way
 * to it. Among a few large items, the container would then seem to keep too few to be their keeper. */
#ifndef MLEAK_HEAP_GRAPH_LATEST_ITEMS_H
#define MLEAK_HEAP_GRAPH_LATEST_ITEMS_H

#include "heap/graph/graph.h"

/* Whether the edge is a reference to an object that the graph has as a variable's value. */
bool is_other_way_to_variable(const struct graph *graph, struct edge edge);

/* Of such edges, takes those that put their target beside others like it. */
void move_latest_items(struct graph *graph, const GArray *edges);

#endif
