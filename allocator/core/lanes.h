/* Which stream a handle means, and its lane. */
#ifndef MLEAK_ALLOCATOR_LANES_H
#define MLEAK_ALLOCATOR_LANES_H

#include "allocator/core/model.h"

/* The same for two handles exactly when they mean the same stream. */
uintptr_t stream_identity(const mleak_heap *heap, void *handle);

/* A handle on which work comes after all that is queued on that stream. */
void *stream_handle(uintptr_t stream);

/* NULL if it is new and malloc fails. */
struct lane *lane_for(mleak_heap *heap, uintptr_t stream, struct pool *pool);

/* regions_shrink for every lane that no graph needs; the latest used comes last. */
void lanes_shrink(mleak_heap *heap, size_t target);

void lanes_drop_empty(mleak_heap *heap);

/* Says what is wrong with an address at which no live block starts. `if_freed` is for one that could have
 * been a block's. */
mleak_alloc_status lanes_diagnose(const mleak_heap *heap, uintptr_t address, mleak_alloc_status if_freed);

#endif
