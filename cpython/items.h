/* Reads an array in batches, since a call to the reader costs far more than the bytes that it copies. */
#ifndef MLEAK_CPYTHON_ITEMS_H
#define MLEAK_CPYTHON_ITEMS_H

#include "cpython/object_layout.h"

enum { CPYTHON_BATCH_WORDS = 240 };

struct cpython_items {
    const struct cpython_memory *memory;
    uintptr_t address;
    size_t count, width; /* an item's width is in words */
    size_t batch;        /* how many to read at once */
    size_t first, loaded;
    uintptr_t words[CPYTHON_BATCH_WORDS];
};

/* `stride` is the distance between the items that will be asked for. An absurd count is taken as 0. */
void cpython_open_items(struct cpython_items *items, const struct cpython *python, uintptr_t address,
                        size_t count, size_t width, size_t stride);

/* Empty if it is no tuple. */
void cpython_open_tuple(struct cpython_items *items, const struct cpython *python, uintptr_t tuple);

bool cpython_load_items(struct cpython_items *items, size_t first);

/* NULL past the end, and where memory cannot be read, so a torn count ends at the end of its mapping. */
CPYTHON_INLINE const uintptr_t *cpython_item(struct cpython_items *items, size_t index)
{
    if (index - items->first >= items->loaded && !cpython_load_items(items, index))
        return NULL;
    return &items->words[(index - items->first) * items->width];
}

/* The item's first word, or 0. */
CPYTHON_INLINE uintptr_t cpython_item_word(struct cpython_items *items, size_t index)
{
    const uintptr_t *item = cpython_item(items, index);
    return item ? *item : 0;
}

#endif
