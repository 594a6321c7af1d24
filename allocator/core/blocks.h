/* For a framework that does not announce its captures: mleak_alloc_allocate and mleak_alloc_free, but asking
 * the driver each time. What such a graph may touch is kept for good. */
#ifndef MLEAK_ALLOCATOR_BLOCKS_H
#define MLEAK_ALLOCATOR_BLOCKS_H

#include <mleak/alloc.h>

mleak_alloc_status allocate_watching_captures(mleak_heap *heap, size_t size, void *stream, void **block);
mleak_alloc_status free_watching_captures(mleak_heap *heap, void *block, void *current_stream);

#endif
