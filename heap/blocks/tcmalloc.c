/* gperftools' tcmalloc. A block in a thread's cache, or in the cache between threads, passes for one in use.
 */
#include "heap/blocks/page_map.h"
#include "heap/blocks/slabs.h"

#include <string.h>

enum { CLASSES = 256, FEWEST_CLASSES = 32, SMALLEST_BLOCK = 8, LARGEST_SMALL_SPAN = 16 << 20 };

struct span {
    size_t first_page, pages;
    uintptr_t next, previous;
    uintptr_t first_free;
    uint16_t in_use;
    uint8_t size_class; /* 0 for one large block */
    uint8_t flags;
};

enum { ON_A_FREE_LIST = 3 };

struct tcmalloc {
    struct page_map map;
    uint32_t class_sizes[CLASSES];
    struct slab_cache *slabs;
    GArray *large; /* ranges: the map is right only for their first and last pages */
};

/* The entries of pages that have been freed are stale, so callers check that the range is theirs. */
static bool read_span(const struct page_map *map, uintptr_t entry, struct span *span, struct range *range)
{
    if (!memory_read(map->subject->memory, entry, span, sizeof *span) || span->flags & ON_A_FREE_LIST ||
        (span->first_page | span->pages) > SIZE_MAX >> map->page_bits)
        return false;
    size_t size = span->pages << map->page_bits;
    *range = (struct range){span->first_page << map->page_bits, (span->first_page << map->page_bits) + size};
    return size && is_anonymous(map->subject, range->start, size) &&
           page_map_entry(map, range->start) == entry;
}

static bool is_entry_of(const struct page_map *map, uintptr_t entry, uintptr_t block)
{
    struct span span;
    struct range range;
    return read_span(map, entry, &span, &range) &&
           (span.size_class ? range_holds(range, block) : range.start == block);
}

static const struct slab *slab_of(struct tcmalloc *tcmalloc, uintptr_t entry)
{
    bool is_new;
    struct slab *slab = slab_cache_entry(tcmalloc->slabs, entry, &is_new);
    struct span span;
    struct range range;
    if (!is_new || !read_span(&tcmalloc->map, entry, &span, &range))
        return slab;
    size_t size = tcmalloc->class_sizes[span.size_class], bytes = range.end - range.start;
    if (size && bytes <= LARGEST_SMALL_SPAN && bytes / size <= tcmalloc->map.page_size / SMALLEST_BLOCK) {
        slab->start = range.start;
        slab->size = (uint32_t)size;
        slab->count = (uint32_t)(bytes / size);
        slab_follow_free_list(slab, tcmalloc->map.subject->memory, span.first_free);
    }
    return slab;
}

static uintptr_t note_large(uintptr_t page, uintptr_t entry, void *context)
{
    struct tcmalloc *tcmalloc = context;
    struct span span;
    struct range range;
    if (!read_span(&tcmalloc->map, entry, &span, &range) || range.start != page)
        return 0;
    if (!span.size_class)
        ranges_add(tcmalloc->large, &range);
    return range.end;
}

static bool find(void *self, uintptr_t address, struct block *block)
{
    struct tcmalloc *tcmalloc = self;
    if (find_in_ranges(tcmalloc->large, address, block))
        return true;
    uintptr_t entry = page_map_entry(&tcmalloc->map, address);
    return entry && slab_find(slab_of(tcmalloc, entry), address, block);
}

struct tour {
    struct tcmalloc *tcmalloc;
    struct visitor visitor;
};

static uintptr_t visit_slab(uintptr_t page, uintptr_t entry, void *context)
{
    const struct tour *tour = context;
    const struct range *large = ranges_at(tour->tcmalloc->large, page);
    if (large)
        return large->end;
    const struct slab *slab = slab_of(tour->tcmalloc, entry);
    if (!slab->size || slab->start != page)
        return 0;
    uintptr_t end = page + (size_t)slab->size * slab->count;
    return slab_visit(slab, tour->visitor) ? end : UINTPTR_MAX;
}

static bool visit(void *self, struct visitor visitor)
{
    struct tcmalloc *tcmalloc = self;
    return page_map_visit(&tcmalloc->map, visit_slab, &(struct tour){tcmalloc, visitor}) &&
           visit_ranges(tcmalloc->large, visitor);
}

static bool fits_its_class(uintptr_t example, void *context)
{
    const struct tcmalloc *tcmalloc = context;
    struct span span;
    struct range range;
    if (!read_span(&tcmalloc->map, page_map_entry(&tcmalloc->map, example), &span, &range))
        return false;
    size_t size = span.size_class ? tcmalloc->class_sizes[span.size_class] : range.end - range.start;
    return size && (example - range.start) % size == 0;
}

/* The table of the classes' sizes has 0 for the class of large blocks, and then rises from 8 or 16. */
static bool read_class_sizes(struct tcmalloc *tcmalloc, uintptr_t table)
{
    struct memory *memory = tcmalloc->map.subject->memory;
    uint32_t *sizes = tcmalloc->class_sizes;
    if (!memory_read(memory, table, sizes, sizeof tcmalloc->class_sizes) || sizes[0])
        return false;
    size_t count = 1;
    while (count < CLASSES && sizes[count] > sizes[count - 1] && sizes[count] % SMALLEST_BLOCK == 0 &&
           sizes[count] <= 2 * sizes[count - 1] + 2 * SMALLEST_BLOCK)
        count++;
    memset(sizes + count, 0, (CLASSES - count) * sizeof *sizes);
    return count >= FEWEST_CLASSES &&
           share_of_examples(tcmalloc->map.subject, fits_its_class, tcmalloc) > 0.5;
}

/* The table may begin in either half of a word. */
static bool try_class_sizes(uintptr_t address, uintptr_t word, void *context)
{
    for (size_t half = 0; half < 2; half++) {
        uint32_t first = (uint32_t)(word >> 32 * half);
        if ((first == SMALLEST_BLOCK || first == 2 * SMALLEST_BLOCK) &&
            read_class_sizes(context, address + half * sizeof first - sizeof first))
            return false;
    }
    return true;
}

static void *open_tcmalloc(const struct subject *subject)
{
    g_autofree struct tcmalloc *tcmalloc = g_new0(struct tcmalloc, 1);
    if (!page_map_locate(&tcmalloc->map, subject, is_entry_of) ||
        image_visit_words(subject->memory, subject->malloc, try_class_sizes, tcmalloc))
        return NULL;
    size_t page_size = tcmalloc->map.page_size;
    tcmalloc->slabs = slab_cache_new(subject, page_size, page_size / SMALLEST_BLOCK);
    tcmalloc->large = g_array_new(false, false, sizeof(struct range));
    page_map_visit(&tcmalloc->map, note_large, tcmalloc);
    return g_steal_pointer(&tcmalloc);
}

static void close_tcmalloc(void *self)
{
    struct tcmalloc *tcmalloc = self;
    slab_cache_free(tcmalloc->slabs);
    g_array_unref(tcmalloc->large);
    g_free(tcmalloc);
}

const struct malloc_reader tcmalloc_reader = {open_tcmalloc, close_tcmalloc, find, visit, NULL, NULL};
