#include "heap/blocks/glibc_arenas.h"

#include "heap/process/maps.h"

#include <string.h>

enum { HEAP_MAX = 64 << 20, LARGEST_HEAP_INFO = 64, SMALLEST_ARENA = 2048, LARGEST_ARENA = 2560 };

/* It begins each heap of the arenas other than the main one. In an arena's first heap, the arena follows. */
struct heap_info {
    uintptr_t arena, previous;
    size_t size, accessible_size;
};

/* An arena's size differs between releases, but it ends with the memory that it has, and the most it had. */
static uintptr_t end_of_arena(struct memory *memory, uintptr_t arena)
{
    for (uintptr_t at = arena + SMALLEST_ARENA; at < arena + LARGEST_ARENA; at += WORD) {
        size_t now = memory_word(memory, at), most = memory_word(memory, at + WORD);
        if (now && now <= most && (now | most) % SMALLEST_PAGE == 0 && most < align_down(arena, HEAP_MAX))
            return at + 2 * WORD;
    }
    return arena;
}

/* Adds the heap at an aligned address, if there is one, and those that its arena had before. */
static void try_heap(const struct subject *subject, GArray *heaps, uintptr_t at)
{
    struct heap_info info;
    for (; at % HEAP_MAX == 0 && is_anonymous(subject, at, sizeof info) &&
           memory_read(subject->memory, at, &info, sizeof info);
         at = info.previous) {
        size_t info_size = info.arena % HEAP_MAX;
        if (info_size < sizeof info || info_size > LARGEST_HEAP_INFO || info.size % SMALLEST_PAGE ||
            info.size > info.accessible_size || info.accessible_size > HEAP_MAX ||
            memory_word(subject->memory, info.arena - info_size) != info.arena)
            return;
        uintptr_t first =
            info.arena == at + info_size ? end_of_arena(subject->memory, info.arena) : at + info_size;
        /* A job that is running may have grown the heap since its regions were listed. */
        const struct range *around = ranges_at(subject->anonymous, at);
        struct glibc_heap heap = {.start = align_up(first, CHUNK_ALIGNMENT),
                                  .end = MIN(at + info.size, around->end),
                                  .arena = info.arena};
        if (!ranges_add(heaps, &heap))
            return;
    }
}

/* A heap that is not full ends its region. One that is full is some other's `previous`, or mostly begins its
 * region. So there is no need to try each boundary in a huge reservation. */
static void add_aligned_heaps(const struct subject *subject, GArray *heaps)
{
    size_t count;
    const struct region *regions = memory_regions(subject->memory, &count);
    for (size_t i = 0; i < count; i++) {
        uintptr_t last = align_down(regions[i].end - 1, HEAP_MAX);
        if (!region_is_anonymous(&regions[i]) || last < regions[i].start)
            continue;
        try_heap(subject, heaps, regions[i].start);
        try_heap(subject, heaps, last);
    }
}

static void add_main_heap(const struct subject *subject, GArray *heaps)
{
    size_t count;
    const struct region *regions = memory_regions(subject->memory, &count);
    struct glibc_heap heap = {0};
    for (size_t i = 0; i < count; i++) {
        if (strcmp(regions[i].path, "[heap]") != 0 || !region_is_anonymous(&regions[i]))
            continue;
        if (heap.end != regions[i].start) {
            ranges_add(heaps, &heap);
            /* Without address randomisation, the region may begin with the program's own zeroed data. */
            const struct image *program = ranges_at(subject->images, regions[i].start);
            heap.start = program ? align_up(program->end, SMALLEST_PAGE) : regions[i].start;
        }
        heap.end = regions[i].end;
    }
    ranges_add(heaps, &heap);
}

/* Where sbrk fails, the main arena goes on in mappings that have no mark of their own. */
static void add_heap_of_example(const struct subject *subject, GArray *heaps, uintptr_t example)
{
    uintptr_t chunk = example - CHUNK_HEADER;
    const struct range *around = ranges_at(subject->anonymous, chunk);
    if (!around || ranges_at(heaps, chunk) || !glibc_heap_may_start(subject->memory, chunk, around->end))
        return;
    if (memory_word(subject->memory, chunk + WORD) & NON_MAIN_ARENA) {
        try_heap(subject, heaps, align_down(chunk, HEAP_MAX));
        return;
    }
    struct glibc_heap heap = {.start = chunk, .end = around->end};
    guint next = ranges_after(heaps, chunk);
    if (next < heaps->len)
        heap.end = MIN(heap.end, g_array_index(heaps, struct glibc_heap, next).start);
    ranges_add(heaps, &heap);
}

GArray *glibc_find_heaps(const struct subject *subject)
{
    GArray *heaps = g_array_new(false, false, sizeof(struct glibc_heap));
    g_array_set_clear_func(heaps, glibc_heap_clear);
    add_main_heap(subject, heaps);
    add_aligned_heaps(subject, heaps);
    for (guint i = 0; i < subject->examples->len; i++)
        add_heap_of_example(subject, heaps, example_at(subject, i));
    return heaps;
}
