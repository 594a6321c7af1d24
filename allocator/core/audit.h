/* What the shim is told, when it is loaded. */
#ifndef MLEAK_ALLOCATOR_AUDIT_H
#define MLEAK_ALLOCATOR_AUDIT_H

#include "allocator/core/model.h"

/* Takes the dynamic loader's lock, which none of the others does. */
void audit_start(mleak_heap *heap);

void audit_allocated(const mleak_heap *heap, const struct block *block);
void audit_freed(const mleak_heap *heap, const struct block *block);
void audit_reserved(const mleak_heap *heap, int64_t change);
void audit_failed(const mleak_heap *heap, size_t size);

#endif
