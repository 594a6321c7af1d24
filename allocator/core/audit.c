#include "allocator/core/audit.h"

#include <mleak/mleak.h>

/* All heaps of one device are one pool to the shim. */
static uint64_t reserved_in_pool[256];

void audit_start(mleak_heap *heap)
{
    mleak_pool_id pool = mleak_pool(
        "mleak", heap->device == MLEAK_ALLOC_HOST ? MLEAK_POOL_HOST : MLEAK_POOL_GPU, heap->device);
    heap->audit = pool < sizeof reserved_in_pool / sizeof *reserved_in_pool ? pool : 0;
    audit_reserved(heap, 0);
}

void audit_allocated(const mleak_heap *heap, const struct block *block)
{
    if (heap->audit)
        mleak_pool_allocated(heap->audit, (void *)block->start, block->requested);
}

void audit_freed(const mleak_heap *heap, const struct block *block)
{
    if (heap->audit)
        mleak_pool_freed(heap->audit, (void *)block->start);
}

void audit_reserved(const mleak_heap *heap, int64_t change)
{
    if (heap->audit)
        mleak_pool_reserved(heap->audit,
                            __atomic_add_fetch(&reserved_in_pool[heap->audit], change, __ATOMIC_RELAXED));
}

void audit_failed(const mleak_heap *heap, size_t size)
{
    mleak_pool_failed(heap->audit, size);
}
