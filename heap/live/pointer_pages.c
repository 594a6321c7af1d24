#include "heap/live/pointer_pages.h"

#include "heap/process/maps.h"

#include <unistd.h>

enum {
    PAGE = SMALLEST_PAGE,
    PROBED_FROM = 12 << 10, /* a smaller block is as quick to copy */
    BYTES_PER_PROBE = 64 << 10,
    MOST_PROBES = 16,
    PROBE_WORDS = 32,
    HEAD = 512, /* of a block: it may be an object, with its numbers behind it */
    STEP = 16 << 20
};

/* A dict's table has its pointers only after the first quarter or so, and its last third may be empty. */
static bool has_pointers(struct job *job, int fd, struct block block)
{
    size_t probes = CLAMP(block.size / BYTES_PER_PROBE, 1, MOST_PROBES);
    for (size_t probe = 0; probe < probes; probe++) {
        uintptr_t words[PROBE_WORDS],
            at = align_down(block.start + block.size / 5 * 4 / (probes + 1) * (probe + 1), sizeof *words);
        if (pread(fd, words, sizeof words, (off_t)at) != sizeof words)
            return false;
        for (size_t i = 0; i < PROBE_WORDS; i++)
            if (words[i] % sizeof *words == 0 && memory_region_at(job->memory, words[i]))
                return true;
    }
    return false;
}

static int by_start(const void *one, const void *other)
{
    const struct range *a = one, *b = other;
    return (a->start > b->start) - (a->start < b->start);
}

/* Whole pages, in order. */
static GArray *find_gaps(struct job *job, const struct inventory *inventory, int fd, struct pause *pause)
{
    GArray *gaps = g_array_new(false, false, sizeof(struct range));
    blocks_list_holes(job->blocks, gaps);
    GHashTableIter each;
    g_hash_table_iter_init(&each, inventory->sizes);
    for (void *start, *size; g_hash_table_iter_next(&each, &start, &size);) {
        struct block block = {(uintptr_t)start, GPOINTER_TO_SIZE(size)};
        if (block.size >= PROBED_FROM && pause_holds(pause) && !has_pointers(job, fd, block))
            g_array_append_vals(gaps, &(struct range){block.start + HEAD, block.start + block.size}, 1);
    }
    for (struct range *gap = (struct range *)gaps->data; gap < (struct range *)gaps->data + gaps->len; gap++)
        *gap = (struct range){align_up(gap->start, PAGE), align_down(gap->end, PAGE)};
    g_array_sort(gaps, by_start);
    return gaps;
}

static bool copy_written(struct memory *memory, struct range range, struct page_copy *copy,
                         struct pause *pause)
{
    /* Between two blocks lie a page or two, which are not worth a look at the page map. */
    if (range.start < range.end && range.end - range.start <= 2 * PAGE)
        return page_copy_add(copy, range.start, range.end);
    while (range.start < range.end) {
        struct range written =
            memory_next_written_range(memory, range.start, MIN(range.end, range.start + STEP));
        if (!pause_holds(pause) || !page_copy_add(copy, written.start, written.end))
            return false;
        range.start = written.end;
    }
    return true;
}

bool copy_pointer_pages(struct job *job, const struct inventory *inventory, int fd, struct page_copy *copy,
                        struct pause *pause)
{
    g_autoptr(GArray) gaps = find_gaps(job, inventory, fd, pause);
    const struct range *gap = (struct range *)gaps->data, *last = gap + gaps->len;
    size_t count;
    const struct region *regions = memory_regions(job->memory, &count);
    for (const struct region *region = regions; region < regions + count; region++) {
        for (uintptr_t at = region->start;
             region->writable && region_may_be_read(region) && at < region->end;) {
            while (gap < last && gap->end <= at)
                gap++;
            uintptr_t end = gap < last ? MIN(gap->start, region->end) : region->end;
            if (!copy_written(job->memory, (struct range){at, end}, copy, pause))
                return false;
            at = gap < last && gap->start < region->end ? gap->end : region->end;
        }
    }
    return true;
}

double guess_pointer_bytes(const struct inventory *inventory, double in_use)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, inventory->sizes);
    for (void *size; g_hash_table_iter_next(&each, NULL, &size);)
        if (GPOINTER_TO_SIZE(size) >= PROBED_FROM)
            in_use -= (double)(GPOINTER_TO_SIZE(size) - 2 * PAGE);
    return MAX(in_use, 0);
}
