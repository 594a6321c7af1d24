/* What a node points to, and how far each pointer can be trusted. */
#ifndef MLEAK_HEAP_GRAPH_EDGES_H
#define MLEAK_HEAP_GRAPH_EDGES_H

#include "cpython/references.h"
#include "heap/graph/graph.h"

/* `reference` is NULL for an edge from a native block. The visitor may add nodes. */
typedef void edge_visitor(struct edge edge, const struct cpython_reference *reference, void *context);

/* Of a very large container, only evenly spaced items are visited, and false is returned. Ends early if the
 * graph is cut short. */
bool edges_visit(struct graph *graph, uint32_t from, edge_visitor *visit, void *context);

/* The reference by which a Python object or a frame led to its child: the first with a name, if there are
 * several. Its `via` is CPYTHON_VIA_FIELD if there is none. A graph that is cut short makes no difference. */
struct cpython_reference edge_reference(const struct graph *graph, uint32_t from, uintptr_t target);

/* Takes any word for a pointer. Returns false if it points at nothing that belongs in the graph. */
bool edge_from_word(struct job *job, uintptr_t word, struct edge *edge);

/* IPython gives the items of `Out` globals of their own, such as `_7` and `__`, and calls the whole `_oh`. */
bool is_ipython_alias(const struct job *job, const struct cpython_reference *reference);

#endif
