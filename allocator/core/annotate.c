#include "allocator/core/annotate.h"

#include <mleak/mleak.h>

/* All heaps of one device are one pool to the shim. */
static uint64_t reserved_in_pool[256];

void annotate_start(mleak_heap *heap)
{
    mleak_pool_id pool = mleak_pool(
        "mleak", heap->device == MLEAK_ALLOC_HOST ? MLEAK_POOL_HOST : MLEAK_POOL_GPU, heap->device);
    heap->shim_pool = pool < sizeof reserved_in_pool / sizeof *reserved_in_pool ? pool : 0;
    annotate_reserved(heap, 0);
}

void annotate_allocated(const mleak_heap *heap, const struct block *block)
{
    if (heap->shim_pool)
        mleak_pool_allocated(heap->shim_pool, (void *)block->start, block->requested);
}

void annotate_freed(const mleak_heap *heap, const struct block *block)
{
    if (heap->shim_pool)
        mleak_pool_freed(heap->shim_pool, (void *)block->start);
}

void annotate_reserved(const mleak_heap *heap, int64_t change)
{
    if (heap->shim_pool)
        mleak_pool_reserved(heap->shim_pool,
                            __atomic_add_fetch(&reserved_in_pool[heap->shim_pool], change, __ATOMIC_RELAXED));
}

void annotate_failed(const mleak_heap *heap, size_t size)
{
    mleak_pool_failed(heap->shim_pool, size);
}
