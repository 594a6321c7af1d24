/* jemalloc 5. A block in a thread's cache passes for one in use. */
#include "heap/blocks/page_map.h"
#include "heap/blocks/slabs.h"

/* An entry of the page map has a size class above the extent's address, and flags below it. */
enum { ENTRY_IS_SLAB = 1, ENTRY_FLAGS = 0x1f, ENTRY_CLASS_SHIFT = 48 };
enum { SMALLEST_BLOCK = 8, BITMAP_IN_EXTENT = 64, MOST_PAGES_IN_SLAB = 64 };

struct extent {
    uint64_t bits;
    uintptr_t address; /* of a large block, this is some way into the first page */
    size_t size;       /* with a serial number in the low bits */
};

struct jemalloc {
    struct page_map map;
    size_t quantum;
    unsigned class_shift; /* where an extent's bits have its class */
    size_t padding; /* unless told otherwise, it adds a page to each large block, to start at a random line */
    struct slab_cache *slabs;
    GArray *large; /* ranges: the map has only their first and last pages */
};

static uintptr_t extent_in(uintptr_t entry)
{
    return entry & (((uintptr_t)1 << ENTRY_CLASS_SHIFT) - 1) & ~(uintptr_t)ENTRY_FLAGS;
}

/* After 8, four steps of the quantum, and then four to each doubling. */
static size_t class_size(uintptr_t entry, size_t quantum)
{
    size_t index = entry >> ENTRY_CLASS_SHIFT;
    if (quantum > SMALLEST_BLOCK && !index--)
        return SMALLEST_BLOCK;
    if (index < 4)
        return (index + 1) * quantum;
    return index / 4 < 40 ? (index % 4 + 5) * quantum << (index / 4 - 1) : SIZE_MAX;
}

/* From the first block to the end of the last page. */
static bool read_extent(const struct page_map *map, uintptr_t entry, struct range *range)
{
    struct extent extent;
    if (!memory_read(map->subject->memory, extent_in(entry), &extent, sizeof extent))
        return false;
    uintptr_t base = align_down(extent.address, map->page_size);
    size_t size = align_down(extent.size, map->page_size);
    *range = (struct range){extent.address, base + size};
    return size && is_anonymous(map->subject, base, size);
}

static bool is_entry_of(const struct page_map *map, uintptr_t entry, uintptr_t block)
{
    struct range range;
    return read_extent(map, entry, &range) && class_size(entry, SMALLEST_BLOCK) <= range.end - range.start &&
           (entry & ENTRY_IS_SLAB ? range_holds(range, block) : range.start == block);
}

/* The entries of a free extent keep their class, but the extent itself gets one beyond the last. */
static bool read_live_extent(const struct jemalloc *jemalloc, uintptr_t entry, struct range *range)
{
    uint8_t size_class =
        (uint8_t)(memory_word(jemalloc->map.subject->memory, extent_in(entry)) >> jemalloc->class_shift);
    return size_class == entry >> ENTRY_CLASS_SHIFT && class_size(entry, jemalloc->quantum) != SIZE_MAX &&
           read_extent(&jemalloc->map, entry, range);
}

static void fill_slab(const struct jemalloc *jemalloc, uintptr_t entry, struct slab *slab)
{
    const struct page_map *map = &jemalloc->map;
    struct range range;
    if (!read_live_extent(jemalloc, entry, &range))
        return;
    size_t bytes = range.end - range.start, size = class_size(entry, jemalloc->quantum);
    if (bytes > MOST_PAGES_IN_SLAB * map->page_size || bytes % size ||
        bytes / size > map->page_size / SMALLEST_BLOCK)
        return;
    slab->start = range.start;
    slab->count = (uint32_t)(bytes / size);
    if (memory_read(map->subject->memory, extent_in(entry) + BITMAP_IN_EXTENT, slab->free,
                    bitmap_bytes(slab->count)))
        slab->size = (uint32_t)size;
}

static const struct slab *slab_of(struct jemalloc *jemalloc, uintptr_t entry)
{
    bool is_new;
    struct slab *slab = slab_cache_entry(jemalloc->slabs, entry, &is_new);
    if (is_new)
        fill_slab(jemalloc, entry, slab);
    return slab;
}

/* Whether a large block in use starts in this page. */
static bool read_large(const struct jemalloc *jemalloc, uintptr_t page, uintptr_t entry, struct range *extent)
{
    return !(entry & ENTRY_IS_SLAB) && read_live_extent(jemalloc, entry, extent) &&
           align_down(extent->start, jemalloc->map.page_size) == page;
}

static uintptr_t stop_at_padding(uintptr_t page, uintptr_t entry, void *context)
{
    const struct jemalloc *jemalloc = context;
    struct range extent;
    if (!read_large(jemalloc, page, entry, &extent))
        return 0;
    bool is_padded = extent.start != page || class_size(entry, jemalloc->quantum) < extent.end - page;
    return is_padded ? UINTPTR_MAX : extent.end;
}

/* From 5.3.1, a large block is not rounded up to its class. */
static uintptr_t note_large(uintptr_t page, uintptr_t entry, void *context)
{
    struct jemalloc *jemalloc = context;
    struct range extent;
    if (!read_large(jemalloc, page, entry, &extent))
        return 0;
    size_t size = MIN(class_size(entry, jemalloc->quantum), extent.end - page - jemalloc->padding);
    ranges_add(jemalloc->large, &(struct range){extent.start, extent.start + size});
    return extent.end;
}

static bool find(void *self, uintptr_t address, struct block *block)
{
    struct jemalloc *jemalloc = self;
    uintptr_t entry = page_map_entry(&jemalloc->map, address);
    if (entry & ENTRY_IS_SLAB)
        return slab_find(slab_of(jemalloc, entry), address, block);
    return find_in_ranges(jemalloc->large, address, block);
}

struct tour {
    struct jemalloc *jemalloc;
    struct visitor visitor;
};

static uintptr_t visit_slab(uintptr_t page, uintptr_t entry, void *context)
{
    const struct tour *tour = context;
    const struct slab *slab = entry & ENTRY_IS_SLAB ? slab_of(tour->jemalloc, entry) : NULL;
    if (!slab || !slab->size || slab->start != page)
        return 0;
    uintptr_t end = page + (size_t)slab->size * slab->count;
    return slab_visit(slab, tour->visitor) ? end : UINTPTR_MAX;
}

static bool visit(void *self, struct visitor visitor)
{
    struct jemalloc *jemalloc = self;
    return page_map_visit(&jemalloc->map, visit_slab, &(struct tour){jemalloc, visitor}) &&
           visit_ranges(jemalloc->large, visitor);
}

static void close_jemalloc(void *self)
{
    struct jemalloc *jemalloc = self;
    slab_cache_free(jemalloc->slabs);
    g_array_unref(jemalloc->large);
    g_free(jemalloc);
}

/* Under the wrong quantum, a class has about half or twice its size. */
static bool fits_its_class(uintptr_t example, void *context)
{
    const struct jemalloc *jemalloc = context;
    uintptr_t entry = page_map_entry(&jemalloc->map, example);
    struct range range;
    if (!read_live_extent(jemalloc, entry, &range))
        return false;
    size_t size = class_size(entry, jemalloc->quantum), page_size = jemalloc->map.page_size;
    size_t bytes = range.end - align_down(range.start, page_size);
    if (entry & ENTRY_IS_SLAB)
        return bytes % size == 0 && (example - range.start) % size == 0;
    return range.start == example && size >= bytes - page_size && size <= bytes + bytes / 4;
}

/* Takes the build that most examples fit. Some distributions have chosen the smaller quantum. */
static bool guess_build(struct jemalloc *jemalloc)
{
    static const unsigned class_shifts[] = {20, 18, 17}; /* 5.3; 5.1 and 5.2; 5.0 */
    struct jemalloc trial = *jemalloc;
    double best = 0.5;
    for (trial.quantum = 16; trial.quantum >= 8; trial.quantum /= 2)
        for (size_t i = 0; i < G_N_ELEMENTS(class_shifts); i++) {
            trial.class_shift = class_shifts[i];
            double share = share_of_examples(trial.map.subject, fits_its_class, &trial);
            if (share > best) {
                best = share;
                *jemalloc = trial;
            }
        }
    return jemalloc->quantum;
}

static void *open_jemalloc(const struct subject *subject)
{
    g_autofree struct jemalloc *jemalloc = g_new0(struct jemalloc, 1);
    if (!page_map_locate(&jemalloc->map, subject, is_entry_of) || !guess_build(jemalloc))
        return NULL;
    size_t page_size = jemalloc->map.page_size;
    jemalloc->slabs = slab_cache_new(subject, page_size, page_size / SMALLEST_BLOCK);
    jemalloc->large = g_array_new(false, false, sizeof(struct range));
    jemalloc->padding = page_map_visit(&jemalloc->map, stop_at_padding, jemalloc) ? 0 : page_size;
    page_map_visit(&jemalloc->map, note_large, jemalloc);
    return g_steal_pointer(&jemalloc);
}

const struct malloc_reader jemalloc_reader = {open_jemalloc, close_jemalloc, find, visit, NULL, NULL};
