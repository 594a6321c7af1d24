/* Runs of blocks of one size: pymalloc's pools, jemalloc's slabs and tcmalloc's spans. */
#ifndef MLEAK_HEAP_BLOCKS_SLABS_H
#define MLEAK_HEAP_BLOCKS_SLABS_H

#include "heap/blocks/bitmap.h"
#include "heap/blocks/reader.h"

struct slab {
    uintptr_t key;
    uintptr_t start;      /* of its first block */
    uint32_t size, count; /* `size` is 0 if there is no slab here */
    uint64_t free[];
};

/* The slabs that were wanted lately. Learning which blocks are free takes many reads. */
struct slab_cache;

/* A slab has at least `smallest` bytes and at most `most_blocks` blocks. */
struct slab_cache *slab_cache_new(const struct subject *subject, size_t smallest, size_t most_blocks);
void slab_cache_free(struct slab_cache *cache);

/* The entry for a key other than 0. If it is new, it is empty, and the caller fills it. */
struct slab *slab_cache_entry(struct slab_cache *cache, uintptr_t key, bool *is_new);

/* Notes the free blocks, which are linked by their first words. */
void slab_follow_free_list(struct slab *slab, struct memory *memory, uintptr_t first);

bool slab_find(const struct slab *slab, uintptr_t address, struct block *block);

/* The visitor may use the cache. */
bool slab_visit(const struct slab *slab, struct visitor visitor);

#endif
