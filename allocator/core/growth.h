/* What happens when the cache cannot serve a request. */
#ifndef MLEAK_ALLOCATOR_GROWTH_H
#define MLEAK_ALLOCATOR_GROWTH_H

#include "allocator/core/model.h"

/* Gives a live block with all its pages, giving back cached ones elsewhere if it must. */
mleak_alloc_status growth_place(mleak_heap *heap, struct arena *arena, size_t size, struct block **block);

/* Counts a refusal, and adds the heap's figures to the latest message. */
void growth_explain_refusal(mleak_heap *heap, size_t requested);

mleak_alloc_status growth_trim(mleak_heap *heap);

uint64_t growth_cached_bytes(const mleak_heap *heap);

#endif
