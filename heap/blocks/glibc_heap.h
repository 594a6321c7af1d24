/* One stretch of glibc's chunks, each of whose headers leads to the next. */
#ifndef MLEAK_HEAP_BLOCKS_GLIBC_HEAP_H
#define MLEAK_HEAP_BLOCKS_GLIBC_HEAP_H

#include "heap/blocks/reader.h"

/* It comes just before the block. The block before may use the first word. */
struct chunk_header {
    size_t previous_size, size;
};

enum { PREV_INUSE = 1, IS_MMAPPED = 2, NON_MAIN_ARENA = 4, CHUNK_FLAGS = 7 };
enum { CHUNK_HEADER = sizeof(struct chunk_header), CHUNK_ALIGNMENT = 16, SMALLEST_CHUNK = 32 };

struct glibc_heap {
    uintptr_t start, end; /* from its first header */
    uintptr_t arena;      /* 0 for the main one */
    uintptr_t top;        /* the header of the chunk that reaches the end, or 0 */
    bool is_torn;         /* the headers broke off before its end */
    uint64_t *starts;     /* a bit for each 16 bytes: whether a block starts there */
    uint64_t *in_use;     /* a bit for each 32 bytes, in which at most one does */
    GArray *large;        /* ranges: the blocks in use whose ends are too far apart to seek in `starts` */
    GArray *holes;        /* ranges: the insides of large free chunks */
};

/* Whether a header here, and the one that it leads to, make sense. */
bool glibc_heap_may_start(struct memory *memory, uintptr_t chunk, uintptr_t end);

/* Fills in all after `arena`. Calls `found` with each block in use. */
void glibc_heap_walk(struct glibc_heap *heap, const struct subject *subject, struct visitor found);
void glibc_heap_clear(void *heap);

bool glibc_heap_find(const struct glibc_heap *heap, uintptr_t address, struct block *block);
bool glibc_heap_visit(const struct glibc_heap *heap, struct visitor visitor);

/* For a small block that has been found, but turns out to be on a free list. */
void glibc_heap_mark_free(struct glibc_heap *heap, uintptr_t block);

#endif
