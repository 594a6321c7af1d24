#include "heap/blocks/slabs.h"

#include <string.h>

/* There can be two caches, and both with the rest must stay within a sixty-fourth of the heap. */
enum { SHARE_OF_HEAP = 256, FEWEST_ENTRIES = 64, MOST_BYTES = 16 << 20 };

struct slab_cache {
    size_t entry_size, mask;
    char *entries;
};

struct slab_cache *slab_cache_new(const struct subject *subject, size_t smallest, size_t most_blocks)
{
    size_t heap = 0, entry_size = sizeof(struct slab) + bitmap_bytes(most_blocks), count = FEWEST_ENTRIES;
    for (guint i = 0; i < subject->anonymous->len; i++)
        heap += block_of(g_array_index(subject->anonymous, struct range, i)).size;
    while (count * smallest < heap && 2 * count * entry_size <= MIN(heap / SHARE_OF_HEAP, MOST_BYTES))
        count *= 2;
    struct slab_cache *cache = g_new(struct slab_cache, 1);
    *cache = (struct slab_cache){entry_size, count - 1, g_malloc0_n(count, entry_size)};
    return cache;
}

void slab_cache_free(struct slab_cache *cache)
{
    if (cache)
        g_free(cache->entries);
    g_free(cache);
}

struct slab *slab_cache_entry(struct slab_cache *cache, uintptr_t key, bool *is_new)
{
    size_t index = key * 0x9e3779b97f4a7c15 >> 40 & cache->mask;
    struct slab *slab = (struct slab *)(cache->entries + index * cache->entry_size);
    *is_new = slab->key != key;
    if (*is_new) {
        memset(slab, 0, sizeof *slab + bitmap_bytes(slab->count));
        slab->key = key;
    }
    return slab;
}

/* `count` if it is outside. */
static uint32_t index_of(const struct slab *slab, uintptr_t address)
{
    uintptr_t offset = address - slab->start;
    return offset < (size_t)slab->size * slab->count ? (uint32_t)offset / slab->size : slab->count;
}

static struct block block_at(const struct slab *slab, uint32_t index)
{
    return (struct block){slab->start + (size_t)index * slab->size, slab->size};
}

void slab_follow_free_list(struct slab *slab, struct memory *memory, uintptr_t first)
{
    for (uintptr_t at = first;; at = memory_word(memory, at)) {
        uint32_t index = index_of(slab, at);
        if (index == slab->count || block_at(slab, index).start != at || bitmap_get(slab->free, index))
            return;
        bitmap_set(slab->free, index);
    }
}

bool slab_find(const struct slab *slab, uintptr_t address, struct block *block)
{
    uint32_t index = index_of(slab, address);
    if (index == slab->count || bitmap_get(slab->free, index))
        return false;
    *block = block_at(slab, index);
    return true;
}

bool slab_visit(const struct slab *slab, struct visitor visitor)
{
    size_t size = sizeof *slab + bitmap_bytes(slab->count);
    struct slab *copy = memcpy(g_malloc(size), slab, size);
    bool goes_on = true;
    for (uint32_t i = 0; i < copy->count && goes_on; i++)
        goes_on = bitmap_get(copy->free, i) || visitor.visit(block_at(copy, i), visitor.context);
    g_free(copy);
    return goes_on;
}
