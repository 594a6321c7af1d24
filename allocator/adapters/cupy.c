/* CuPy, which says nothing to its allocator when a capture begins. */
#include "allocator/adapters/adapters.h"
#include "allocator/core/blocks.h"

mleak_alloc_status mleak_cupy_allocate(int device, size_t size, void *stream, void **block)
{
    mleak_heap *heap;
    mleak_alloc_status status = mleak_alloc_shared(device, &heap);
    return status ? status : allocate_watching_captures(heap, size, stream, block);
}

mleak_alloc_status mleak_cupy_free(int device, void *block, void *current_stream)
{
    mleak_heap *heap;
    mleak_alloc_status status = mleak_alloc_shared(device, &heap);
    return status ? status : free_watching_captures(heap, block, current_stream);
}
