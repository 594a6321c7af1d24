#include "shim/base/pages.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMALLEST_VECTOR = 64 << 10, HUGE_VECTOR = 8 << 20 };

static size_t total_size;

void *raw_map(void *address, size_t size, int protection, int flags, int fd)
{
    void *pages = (void *)syscall(SYS_mmap, address, size, protection, flags, fd, 0L);
    return pages == MAP_FAILED ? NULL : pages;
}

void raw_unmap(void *address, size_t size)
{
    syscall(SYS_munmap, address, size);
}

void *pages_allocate(size_t size)
{
    void *pages =
        raw_map(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (pages)
        madvise(pages, size, MADV_WIPEONFORK);
    return pages;
}

void pages_free(void *pages, size_t size)
{
    if (pages)
        raw_unmap(pages, size);
}

bool vector_reserve(struct vector *vector, size_t size)
{
    if (size <= vector->size)
        return true;
    size_t larger = vector->size ? vector->size : SMALLEST_VECTOR;
    while (larger < size)
        larger *= 2;
    void *items = vector->items
                      ? (void *)syscall(SYS_mremap, vector->items, vector->size, larger, MREMAP_MAYMOVE)
                      : pages_allocate(larger);
    if (!items || items == MAP_FAILED)
        return false;
    if (larger >= HUGE_VECTOR) /* tables this large are read at random, and would miss the TLB each time */
        madvise(items, larger, MADV_HUGEPAGE);
    total_size += larger - vector->size;
    *vector = (struct vector){items, larger};
    return true;
}

void vector_free(struct vector *vector)
{
    pages_free(vector->items, vector->size);
    total_size -= vector->size;
    *vector = (struct vector){0};
}

size_t vectors_total_size(void)
{
    return total_size;
}

void vectors_forget(void)
{
    total_size = 0;
}
