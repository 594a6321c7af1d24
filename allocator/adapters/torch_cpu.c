/* libmleak_torch_cpu.so. When preloaded, it takes the place of the two functions behind every CPU tensor. It
 * is apart from libmleak_alloc.so so that linking with that one changes nothing in PyTorch. */
#include "allocator/adapters/c10.h"

#include <mleak/alloc.h>

#define FREE_CPU "_ZN3c108free_cpuEPv"

#pragma GCC visibility push(default)
void *mleak_torch_alloc_cpu(size_t size) __asm__("_ZN3c109alloc_cpuEm");
void mleak_torch_free_cpu(void *block) __asm__(FREE_CPU);
#pragma GCC visibility pop

static mleak_heap *known_heap;

void *mleak_torch_alloc_cpu(size_t size)
{
    if (!size)
        return NULL;
    mleak_heap *heap = __atomic_load_n(&known_heap, __ATOMIC_ACQUIRE);
    if (!heap) {
        if (mleak_alloc_shared(MLEAK_ALLOC_HOST, &heap))
            c10_throw(C10_ERROR, "");
        __atomic_store_n(&known_heap, heap, __ATOMIC_RELEASE);
    }
    void *block;
    /* Libraries that search for a batch size look for these very words. */
    if (mleak_alloc_allocate(heap, size, NULL, &block))
        c10_throw(C10_ERROR, "DefaultCPUAllocator: can't allocate memory. ");
    return block;
}

void mleak_torch_free_cpu(void *block)
{
    mleak_heap *heap = __atomic_load_n(&known_heap, __ATOMIC_ACQUIRE);
    mleak_alloc_status status = heap ? mleak_alloc_free(heap, block) : MLEAK_ALLOC_FOREIGN_POINTER;
    if (!status || !block)
        return;
    /* A build of PyTorch may have bound some of its own calls to the original. */
    void (*original)(void *) = status == MLEAK_ALLOC_FOREIGN_POINTER ? c10_symbol(FREE_CPU) : NULL;
    if (original)
        original(block);
    else
        print_failure();
}
