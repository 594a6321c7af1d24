#include "heap/blocks/glibc_mapped.h"

#include "heap/blocks/glibc_heap.h"
#include "heap/blocks/pymalloc.h"
#include "heap/process/maps.h"

enum {
    PAGE = SMALLEST_PAGE,
    STRIDE = 256 << 10,
    STRIDES_END = 8 << 20, /* the usual size of a stack */
    LARGEST_ALIGNMENT = 1 << 30,
    LOOK_BACK = 1 << 20,
    MOST_LOOKED_AT = 1 << 15, /* pages */
    MOST_CHUNKS = 1 << 18,    /* glibc maps at most a quarter of this, unless told otherwise */
};

struct mapping {
    uintptr_t start, end;
    uintptr_t block;
};

struct mapped_chunks {
    const struct subject *subject;
    GArray *heaps, *mappings;
    GHashTable *looked_at; /* pages */
};

/* The size of the mapping from `start`, if it has its header at `chunk`. */
static size_t mapping_size(struct memory *memory, uintptr_t start, uintptr_t chunk)
{
    struct chunk_header header;
    if (!memory_read(memory, chunk, &header, sizeof header) || header.previous_size != chunk - start)
        return 0;
    size_t size = header.previous_size + header.size - IS_MMAPPED;
    return size % PAGE == 0 && size > header.previous_size + CHUNK_HEADER ? size : 0;
}

/* memalign leaves the first header, and writes another before the first aligned address with room for it. */
static uintptr_t last_header(struct memory *memory, uintptr_t start, size_t size)
{
    for (size_t alignment = 2 * CHUNK_ALIGNMENT; alignment < MIN(size, LARGEST_ALIGNMENT + 1);
         alignment *= 2) {
        uintptr_t chunk = align_up(start + CHUNK_HEADER + SMALLEST_CHUNK, alignment) - CHUNK_HEADER;
        if (mapping_size(memory, start, chunk))
            return chunk;
        /* All before the real header is untouched. */
        if (memory_word(memory, chunk) || memory_word(memory, chunk + WORD))
            break;
    }
    return start;
}

/* Returns the end of the chunk that is mapped from this page, or 0. */
static uintptr_t try_page(struct mapped_chunks *mapped, uintptr_t start)
{
    struct memory *memory = mapped->subject->memory;
    size_t size = mapping_size(memory, start, start);
    if (!size || mapped->mappings->len >= MOST_CHUNKS)
        return 0;
    uintptr_t chunk = last_header(memory, start, size);
    size = mapping_size(memory, start, chunk); /* realloc keeps only this one right */
    struct mapping mapping = {start, start + size, chunk + CHUNK_HEADER};
    return is_anonymous(mapped->subject, start, size) && ranges_add(mapped->mappings, &mapping) ? mapping.end
                                                                                                : 0;
}

/* The end of the heap, arena or zeroed data that the page is in, or 0. */
static uintptr_t end_of_other(const struct mapped_chunks *mapped, uintptr_t page)
{
    const struct subject *subject = mapped->subject;
    const struct glibc_heap *heap = ranges_at(mapped->heaps, page + PAGE - 1);
    const struct range *arena = subject->pools ? ranges_at(pools_arenas(subject->pools), page) : NULL;
    const struct image *image = ranges_at(subject->images, page);
    const struct range *data = image ? ranges_at(image->data, page) : NULL;
    if (heap && (heap->arena || heap->top))
        return heap->end;
    return arena ? arena->end : data ? align_up(data->end, PAGE) : 0;
}

/* Other mappings mostly have round sizes. Reading each of their pages would be slow, and take page tables. */
static size_t next_probe(size_t gap)
{
    return gap + (gap < STRIDE ? PAGE : gap < STRIDES_END ? STRIDE : gap);
}

/* Goes from each chunk to the next, up to one that is known. */
static void walk(struct mapped_chunks *mapped, uintptr_t from, uintptr_t end)
{
    guint known = ranges_after(mapped->mappings, from - 1);
    if (known < mapped->mappings->len)
        end = MIN(end, g_array_index(mapped->mappings, struct mapping, known).start);
    for (size_t gap = 0; from < end && gap < end - from;) {
        uintptr_t next = end_of_other(mapped, from + gap);
        if (!next)
            next = try_page(mapped, from + gap);
        from = next ? next : from;
        gap = next ? 0 : next_probe(gap);
    }
}

static uintptr_t look_back(struct mapped_chunks *mapped, uintptr_t address, uintptr_t lowest)
{
    uintptr_t page = align_down(address, PAGE), end = 0;
    lowest = MAX(lowest, page - MIN(page, LOOK_BACK));
    for (page += PAGE; !end && page > lowest && g_hash_table_size(mapped->looked_at) < MOST_LOOKED_AT;) {
        page -= PAGE;
        if (!g_hash_table_add(mapped->looked_at, GSIZE_TO_POINTER(page)) ||
            ranges_at(mapped->mappings, page) || end_of_other(mapped, page))
            break;
        end = try_page(mapped, page);
    }
    return end;
}

static bool discover(struct mapped_chunks *mapped, uintptr_t address)
{
    const struct range *around = ranges_at(mapped->subject->anonymous, address);
    if (!around || end_of_other(mapped, align_down(address, PAGE)))
        return false;
    uintptr_t chunk = address - CHUNK_HEADER, end = 0;
    if (address % CHUNK_ALIGNMENT == 0) {
        uintptr_t start = chunk - memory_word(mapped->subject->memory, chunk);
        if (start % PAGE == 0 && start <= chunk && start >= around->start &&
            mapping_size(mapped->subject->memory, start, chunk))
            end = try_page(mapped, start);
    }
    if (!end)
        end = look_back(mapped, address, around->start);
    if (end)
        walk(mapped, end, around->end);
    return end;
}

bool mapped_chunks_find(struct mapped_chunks *mapped, uintptr_t address, struct block *block)
{
    const struct mapping *mapping = ranges_at(mapped->mappings, address);
    if (!mapping && discover(mapped, address))
        mapping = ranges_at(mapped->mappings, address);
    if (!mapping || address < mapping->block)
        return false;
    *block = (struct block){mapping->block, mapping->end - mapping->block};
    return true;
}

struct mapped_chunks *mapped_chunks_open(const struct subject *subject, GArray *heaps)
{
    struct mapped_chunks *mapped = g_new(struct mapped_chunks, 1);
    *mapped = (struct mapped_chunks){subject, heaps, g_array_new(false, false, sizeof(struct mapping)),
                                     g_hash_table_new(NULL, NULL)};
    size_t count;
    const struct region *regions = memory_regions(subject->memory, &count);
    for (size_t i = 0; i < count; i++)
        if (region_is_anonymous(&regions[i])) {
            const struct mapping *reaching_in = ranges_at(mapped->mappings, regions[i].start);
            walk(mapped, reaching_in ? reaching_in->end : regions[i].start, regions[i].end);
        }
    struct block unused;
    for (guint i = 0; i < subject->examples->len; i++)
        mapped_chunks_find(mapped, example_at(subject, i), &unused);
    return mapped;
}

void mapped_chunks_close(struct mapped_chunks *mapped)
{
    g_array_unref(mapped->mappings);
    g_hash_table_unref(mapped->looked_at);
    g_free(mapped);
}

/* By address, as the visitor may discover more. */
bool mapped_chunks_visit(struct mapped_chunks *mapped, struct visitor visitor)
{
    for (guint i = 0; i < mapped->mappings->len;) {
        struct mapping mapping = g_array_index(mapped->mappings, struct mapping, i);
        if (!visitor.visit((struct block){mapping.block, mapping.end - mapping.block}, visitor.context))
            return false;
        i = ranges_after(mapped->mappings, mapping.start);
    }
    return true;
}
