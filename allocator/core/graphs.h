/* Graph pools. A replay touches the addresses that were captured, long after the program has freed them. */
#ifndef MLEAK_ALLOCATOR_GRAPHS_H
#define MLEAK_ALLOCATOR_GRAPHS_H

#include "allocator/core/model.h"

mleak_alloc_status graphs_begin(mleak_heap *heap, mleak_graph_pool name);
mleak_alloc_status graphs_end(mleak_heap *heap, mleak_graph_pool name);
mleak_alloc_status graphs_release(mleak_heap *heap, mleak_graph_pool name);

/* Asks the driver whether the stream is capturing. If not, *pool is NULL. */
mleak_alloc_status graphs_pool_of(mleak_heap *heap, void *stream, struct pool **pool);

/* Notes that what is being captured now may use the block. */
void graphs_mark(const mleak_heap *heap, struct block *block);

/* Whether a marked block's graphs may still be launched. */
bool graphs_hold(const mleak_heap *heap, const struct block *block);

/* Drops the records of released pools that have no cache left. */
void graphs_drop_empty(mleak_heap *heap);

#endif
