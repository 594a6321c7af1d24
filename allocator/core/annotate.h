/* What the shim is told, when it is loaded. */
#ifndef MLEAK_ALLOCATOR_ANNOTATE_H
#define MLEAK_ALLOCATOR_ANNOTATE_H

#include "allocator/core/model.h"

/* Takes the dynamic loader's lock, which none of the others does. */
void annotate_start(mleak_heap *heap);

void annotate_allocated(const mleak_heap *heap, const struct block *block);
void annotate_freed(const mleak_heap *heap, const struct block *block);
void annotate_reserved(const mleak_heap *heap, int64_t change);
void annotate_failed(const mleak_heap *heap, size_t size);

#endif
