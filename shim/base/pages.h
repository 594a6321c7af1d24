/* The shim's private memory, straight from the kernel. A forked child sees it as zeros and does not pay for
 * it, so a child forgets each table and starts a new one. Callers hold the tracker's lock. */
#ifndef MLEAK_BASE_PAGES_H
#define MLEAK_BASE_PAGES_H

#include <stdbool.h>
#include <stddef.h>

/* mmap, past our own hook. Returns NULL on failure. */
void *raw_map(void *address, size_t size, int protection, int flags, int fd);
void raw_unmap(void *address, size_t size);

/* Zeroed memory, or NULL. */
void *pages_allocate(size_t size);
void pages_free(void *pages, size_t size);

/* An array that grows by doubling, and may move when it does. All zeros is an empty one. */
struct vector {
    void *items;
    size_t size; /* in bytes */
};

bool vector_reserve(struct vector *vector, size_t size);
void vector_free(struct vector *vector);

size_t vectors_total_size(void);
void vectors_forget(void);

/* Unmaps every vector, once recording has stopped for good. */
void vectors_release(void);

#endif
