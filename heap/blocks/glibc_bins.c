#include "heap/blocks/glibc_bins.h"

#include <string.h>

enum { TCACHE_BINS = 64, FASTBINS = 10, FASTBINS_IN_ARENA = 16, TOP_IN_ARENA = 96 };

/* A thread's cache is a block with a count for each bin, and then their heads. Counts grew in glibc 2.30. */
enum { OLD_TCACHE = TCACHE_BINS * (1 + WORD), TCACHE = TCACHE_BINS * (2 + WORD) };

struct walk {
    const struct subject *subject;
    GArray *heaps;
    struct glibc_heap *current;
    GArray *tcaches; /* blocks that may be */
};

/* Frees the block, if it is in use and of the bin's size. So no list is followed round a loop. */
static bool take(const struct walk *walk, uintptr_t address, size_t bin)
{
    struct glibc_heap *heap = ranges_at(walk->heaps, address);
    struct block block;
    if (!heap || !glibc_heap_find(heap, address, &block) || block.start != address ||
        block.size + WORD != SMALLEST_CHUNK + bin * CHUNK_ALIGNMENT)
        return false;
    glibc_heap_mark_free(heap, address);
    return true;
}

/* From glibc 2.32, a link is mixed with its own address. Only one reading of it leads into a heap. */
static uintptr_t link_in(const struct walk *walk, uintptr_t block)
{
    uintptr_t plain = memory_word(walk->subject->memory, block), unmixed = plain ^ block >> 12;
    if (!plain || !unmixed)
        return 0;
    return unmixed % CHUNK_ALIGNMENT == 0 && ranges_at(walk->heaps, unmixed) ? unmixed : plain;
}

static void empty_fastbins(const struct walk *walk, uintptr_t arena)
{
    for (size_t bin = 0; bin < FASTBINS; bin++) {
        uintptr_t chunk = memory_word(walk->subject->memory, arena + FASTBINS_IN_ARENA + bin * WORD);
        while (take(walk, chunk + CHUNK_HEADER, bin))
            chunk = link_in(walk, chunk + CHUNK_HEADER);
    }
}

/* The main arena has no symbol, but only it points to the top chunk. */
static bool try_main_arena(uintptr_t address, uintptr_t word, void *context)
{
    const struct walk *walk = context;
    if (word == walk->current->top)
        empty_fastbins(walk, address - TOP_IN_ARENA);
    return true;
}

/* Any block could have a cache's size, so each of its counts must agree with its head. */
static bool read_tcache(const struct walk *walk, struct block block, uint16_t *counts, uintptr_t *heads)
{
    struct memory *memory = walk->subject->memory;
    size_t count_size = block.size == TCACHE + WORD ? 2 : 1;
    unsigned char bytes[TCACHE];
    if (!memory_read(memory, block.start, bytes, block.size - WORD))
        return false;
    memcpy(heads, bytes + TCACHE_BINS * count_size, TCACHE_BINS * WORD);
    for (size_t bin = 0; bin < TCACHE_BINS; bin++) {
        counts[bin] = bytes[bin];
        if (count_size == 2)
            memcpy(&counts[bin], bytes + 2 * bin, 2);
        if (!counts[bin] != !heads[bin] || (heads[bin] && !ranges_at(walk->heaps, heads[bin])))
            return false;
    }
    return true;
}

static void empty_tcache(const struct walk *walk, struct block tcache)
{
    uint16_t counts[TCACHE_BINS];
    uintptr_t heads[TCACHE_BINS];
    if (!read_tcache(walk, tcache, counts, heads))
        return;
    for (size_t bin = 0; bin < TCACHE_BINS; bin++)
        for (uintptr_t block = heads[bin]; counts[bin]-- && take(walk, block, bin);)
            block = link_in(walk, block);
}

/* The mark serves whatever a cache looks like, but before glibc 2.34 each thread has its own. */
static bool note_block(struct block block, void *context)
{
    struct walk *walk = context;
    const struct subject *subject = walk->subject;
    if (subject->cache_mark && memory_word(subject->memory, block.start + WORD) == subject->cache_mark &&
        block.size < SMALLEST_CHUNK + TCACHE_BINS * CHUNK_ALIGNMENT &&
        !ranges_at(subject->examples, block.start))
        glibc_heap_mark_free(walk->current, block.start);
    else if (block.size == TCACHE + WORD || block.size == OLD_TCACHE + WORD) {
        uint16_t counts[TCACHE_BINS];
        uintptr_t heads[TCACHE_BINS];
        if (read_tcache(walk, block, counts, heads) &&
            memcmp(counts, (uint16_t[TCACHE_BINS]){0}, sizeof counts) != 0)
            g_array_append_val(walk->tcaches, block);
    }
    return true;
}

void glibc_walk_heaps(const struct subject *subject, GArray *heaps)
{
    g_autoptr(GArray) tcaches = g_array_new(false, false, sizeof(struct block));
    struct walk walk = {.subject = subject, .heaps = heaps, .tcaches = tcaches};
    for (guint i = 0; i < heaps->len; i++) {
        walk.current = &g_array_index(heaps, struct glibc_heap, i);
        glibc_heap_walk(walk.current, subject, (struct visitor){note_block, &walk});
    }
    /* A thread's cache may hold chunks of any heap, so all are walked first. */
    for (guint i = 0; i < tcaches->len; i++)
        empty_tcache(&walk, g_array_index(tcaches, struct block, i));
    bool main_is_sought = false;
    for (guint i = 0; i < heaps->len; i++) {
        walk.current = &g_array_index(heaps, struct glibc_heap, i);
        if (walk.current->arena) {
            empty_fastbins(&walk, walk.current->arena);
        } else if (walk.current->top && subject->malloc && !main_is_sought) {
            image_visit_words(subject->memory, subject->malloc, try_main_arena, &walk);
            main_is_sought = true;
        }
    }
}
