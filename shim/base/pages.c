#include "shim/base/pages.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMALLEST_VECTOR = 64 << 10, HUGE_VECTOR = 8 << 20 };

enum { MOST_VECTORS = 32 };

static struct vector vectors[MOST_VECTORS]; /* a copy of each that has memory */

static void note_move(const void *from, struct vector to)
{
    for (struct vector *known = vectors; known < vectors + MOST_VECTORS; known++) {
        if (known->items == from) {
            *known = to;
            return;
        }
    }
}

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
    note_move(vector->items, (struct vector){items, larger});
    *vector = (struct vector){items, larger};
    return true;
}

void vector_free(struct vector *vector)
{
    pages_free(vector->items, vector->size);
    note_move(vector->items, (struct vector){0});
    *vector = (struct vector){0};
}

size_t vectors_total_size(void)
{
    size_t total = 0;
    for (size_t i = 0; i < MOST_VECTORS; i++)
        total += vectors[i].size;
    return total;
}

void vectors_release(void)
{
    for (size_t i = 0; i < MOST_VECTORS; i++)
        pages_free(vectors[i].items, vectors[i].size);
    vectors_forget();
}

void vectors_forget(void)
{
    memset(vectors, 0, sizeof vectors);
}
