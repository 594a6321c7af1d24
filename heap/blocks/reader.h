/* What the readers of all allocators share. */
#ifndef MLEAK_HEAP_BLOCKS_READER_H
#define MLEAK_HEAP_BLOCKS_READER_H

#include "heap/blocks/blocks.h"
#include "heap/process/images.h"

enum { WORD = sizeof(uintptr_t) };

/* The process that is read. */
struct subject {
    struct memory *memory;
    GArray *anonymous;          /* ranges in which blocks may be */
    GArray *images;             /* ranges */
    const struct image *malloc; /* the image with malloc, or NULL */
    GArray *examples;           /* ranges of one byte */
    bool examples_are_guesses;
    uintptr_t cache_mark;
    struct pools *pools; /* or NULL */
};

struct visitor {
    bool (*visit)(struct block, void *);
    void *context;
};

/* As in blocks.h. `open` returns NULL if the heap is not of its kind; `visit` returns false if stopped. */
struct malloc_reader {
    void *(*open)(const struct subject *subject);
    void (*close)(void *heap);
    bool (*find)(void *heap, uintptr_t address, struct block *block);
    bool (*visit)(void *heap, struct visitor visitor);
    /* These two may be NULL. */
    bool (*is_torn)(void *heap);
    void (*list_holes)(void *heap, GArray *ranges);
};

extern const struct malloc_reader glibc_reader, jemalloc_reader, tcmalloc_reader;

static inline uintptr_t example_at(const struct subject *subject, guint index)
{
    return g_array_index(subject->examples, struct range, index).start;
}

/* Whether all of it is where blocks may be. */
static inline bool is_anonymous(const struct subject *subject, uintptr_t start, size_t size)
{
    const struct range *around = ranges_at(subject->anonymous, start);
    return around && size <= around->end - start;
}

static inline struct block block_of(struct range range)
{
    return (struct block){range.start, range.end - range.start};
}

static inline bool find_in_ranges(GArray *blocks, uintptr_t address, struct block *block)
{
    const struct range *found = ranges_at(blocks, address);
    if (found)
        *block = block_of(*found);
    return found;
}

static inline bool visit_ranges(GArray *blocks, struct visitor visitor)
{
    for (guint i = 0; i < blocks->len; i++)
        if (!visitor.visit(block_of(g_array_index(blocks, struct range, i)), visitor.context))
            return false;
    return true;
}

#endif
