/* Why Python objects that no root leads to are still there. */
#ifndef MLEAK_HEAP_KEEPERS_GARBAGE_H
#define MLEAK_HEAP_KEEPERS_GARBAGE_H

#include "heap/graph/graph.h"
#include "heap/keepers/answer.h"

struct garbage;

/* Adds those objects, and what they point to, to a graph that has been walked from all its roots. */
struct garbage *garbage_find(struct graph *graph);
void garbage_free(struct garbage *garbage);

/* Gives the reason that holds for most of these seeds, with the types at fault. */
void garbage_explain(const struct garbage *garbage, const GArray *seeds, GStringChunk *strings,
                     struct heap_unkept *unkept);

#endif
