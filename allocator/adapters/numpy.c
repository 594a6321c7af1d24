/* NumPy's memory handler. It may be called without the GIL, and the size that it passes to free can be wrong.
 */
#include "allocator/adapters/adapters.h"
#include "allocator/adapters/c10.h"
#include "allocator/backends/backend.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* From here on, glibc's calloc always gives untouched pages, and programs count on huge sparse arrays. */
#define LAZY_ZEROS (32 * MIB)

static const struct numpy_handler *previous_handler;

static void *allocate(void *heap, size_t size)
{
    void *block;
    /* NumPy's MemoryError has no room for what is live and cached. */
    if (mleak_alloc_allocate(heap, size, NULL, &block))
        print_failure();
    return block;
}

static void clear(char *block, size_t size)
{
    size_t page = (size_t)getpagesize(), head = -(uintptr_t)block % page;
    size_t middle = size >= LAZY_ZEROS ? (size - head) / page * page : 0;
    if (middle && madvise(block + head, middle, MADV_DONTNEED) == 0) {
        memset(block, 0, head);
        memset(block + head + middle, 0, size - head - middle);
    } else {
        memset(block, 0, size);
    }
}

static void *allocate_zeroed(void *heap, size_t count, size_t item_size)
{
    size_t size;
    void *block = allocate(heap, __builtin_mul_overflow(count, item_size, &size) ? SIZE_MAX : size);
    if (block)
        clear(block, size);
    return block;
}

static void release(void *heap, void *block, size_t size)
{
    mleak_alloc_status status = mleak_alloc_free(heap, block);
    if (status == MLEAK_ALLOC_FOREIGN_POINTER)
        previous_handler->free(previous_handler->context, block, size);
    else if (status)
        print_failure();
}

static void *resize(void *heap, void *block, size_t size)
{
    if (!block)
        return allocate(heap, size);
    size_t old_size;
    mleak_alloc_status status = mleak_alloc_size(heap, block, &old_size);
    if (status == MLEAK_ALLOC_FOREIGN_POINTER)
        return previous_handler->resize(previous_handler->context, block, size);
    if (status) {
        print_failure();
        return NULL;
    }
    void *moved = allocate(heap, size);
    if (moved) {
        memcpy(moved, block, old_size < size ? old_size : size);
        release(heap, block, old_size);
    }
    return moved;
}

const struct numpy_handler *mleak_numpy_handler(const struct numpy_handler *previous)
{
    static struct numpy_handler handler = {"mleak", 1, NULL, allocate, allocate_zeroed, resize, release};
    mleak_heap *heap;
    if (mleak_alloc_shared(MLEAK_ALLOC_HOST, &heap))
        return NULL;
    if (!previous_handler) {
        previous_handler = previous;
        handler.context = heap;
    }
    return &handler;
}
