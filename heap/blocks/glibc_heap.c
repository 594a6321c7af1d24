#include "heap/blocks/glibc_heap.h"

#include "heap/blocks/bitmap.h"

enum { LARGE_CHUNK = 16384, REACH = LARGE_CHUNK / CHUNK_ALIGNMENT, FENCEPOST = 16 };

static size_t bit_of(const struct glibc_heap *heap, uintptr_t address)
{
    return (address - heap->start) / CHUNK_ALIGNMENT;
}

static uintptr_t address_of(const struct glibc_heap *heap, size_t bit)
{
    return heap->start + bit * CHUNK_ALIGNMENT;
}

/* 0 if no chunk can be here. Fenceposts close a heap, and stand before memory that others took with sbrk. */
static size_t size_in(size_t field, uintptr_t chunk, uintptr_t end)
{
    size_t size = field & ~(size_t)CHUNK_FLAGS;
    return field & IS_MMAPPED || size % CHUNK_ALIGNMENT || size > end - chunk ? 0 : size;
}

static size_t size_at(struct memory *memory, uintptr_t chunk, uintptr_t end)
{
    return chunk + CHUNK_HEADER <= end ? size_in(memory_word(memory, chunk + WORD), chunk, end) : 0;
}

bool glibc_heap_may_start(struct memory *memory, uintptr_t chunk, uintptr_t end)
{
    size_t size = chunk % CHUNK_ALIGNMENT ? 0 : size_at(memory, chunk, end);
    return size >= SMALLEST_CHUNK && size_at(memory, chunk + size, end);
}

static void note_in_use(struct glibc_heap *heap, uintptr_t chunk, size_t size, struct visitor found)
{
    struct range block = {chunk + CHUNK_HEADER, chunk + size + WORD};
    bitmap_set(heap->in_use, bit_of(heap, block.start) / 2);
    bitmap_set(heap->starts, bit_of(heap, block.start));
    bitmap_set(heap->starts, bit_of(heap, block.start + size));
    if (size >= LARGE_CHUNK)
        g_array_append_val(heap->large, block);
    found.visit(block_of(block), found.context);
}

/* The header of the first example that starts after the address, or the heap's end. */
static uintptr_t example_after(const struct glibc_heap *heap, const struct subject *subject,
                               uintptr_t address)
{
    for (guint i = ranges_after(subject->examples, address); i < subject->examples->len; i++)
        if (example_at(subject, i) % CHUNK_ALIGNMENT == 0)
            return MIN(example_at(subject, i) - CHUNK_HEADER, heap->end);
    return heap->end;
}

/* Returns where to go on. A size counts only if it leads to another header, or an example vouches for it. */
static uintptr_t walk_from(struct glibc_heap *heap, const struct subject *subject, uintptr_t chunk,
                           struct visitor found)
{
    struct memory *memory = subject->memory;
    size_t size = size_at(memory, chunk, heap->end);
    while (size >= SMALLEST_CHUNK && chunk + size + CHUNK_HEADER <= heap->end) {
        uintptr_t next = chunk + size;
        size_t field = memory_word(memory, next + WORD), next_size = size_in(field, next, heap->end);
        if (!next_size || (!(field & PREV_INUSE) && memory_word(memory, next) != size))
            break;
        if (field & PREV_INUSE)
            note_in_use(heap, chunk, size, found);
        else if (size >= LARGE_CHUNK)
            g_array_append_vals(heap->holes, &(struct range){chunk + CHUNK_HEADER, next}, 1);
        chunk = next;
        size = next_size;
    }
    heap->is_torn |= heap->end - chunk > size + 2 * SMALLEST_CHUNK; /* beyond the room for fenceposts */
    uintptr_t resume = example_after(heap, subject, chunk + CHUNK_HEADER);
    if (size >= SMALLEST_CHUNK && chunk + size + CHUNK_HEADER > heap->end) {
        if (!heap->top || resume == heap->end)
            heap->top = chunk;
    } else if (size >= SMALLEST_CHUNK && chunk + size <= resume &&
               ranges_at(subject->examples, chunk + CHUNK_HEADER)) {
        note_in_use(heap, chunk, size, found);
    }
    /* The bit in `in_use` for a block 16 bytes on could be the one for this chunk. */
    return resume == chunk + FENCEPOST ? example_after(heap, subject, resume + CHUNK_HEADER) : resume;
}

void glibc_heap_walk(struct glibc_heap *heap, const struct subject *subject, struct visitor found)
{
    /* With room to seek past the end. Pages under large blocks are never touched. */
    size_t bits = bit_of(heap, heap->end) + 2 * REACH;
    heap->starts = g_try_malloc0(bitmap_bytes(bits));
    heap->in_use = g_try_malloc0(bitmap_bytes(bits / 2));
    heap->large = g_array_new(false, false, sizeof(struct range));
    heap->holes = g_array_new(false, false, sizeof(struct range));
    if (!heap->starts || !heap->in_use)
        heap->end = heap->start;
    for (uintptr_t chunk = heap->start; chunk < heap->end;)
        chunk = walk_from(heap, subject, chunk, found);
}

void glibc_heap_clear(void *item)
{
    struct glibc_heap *heap = item;
    g_free(heap->starts);
    g_free(heap->in_use);
    g_clear_pointer(&heap->large, g_array_unref);
    g_clear_pointer(&heap->holes, g_array_unref);
}

bool glibc_heap_find(const struct glibc_heap *heap, uintptr_t address, struct block *block)
{
    size_t first = bit_of(heap, address), next = first + 1;
    if (!bitmap_seek_back(heap->starts, &first, first - MIN(first, REACH)))
        return find_in_ranges(heap->large, address, block);
    if (!bitmap_get(heap->in_use, first / 2))
        return false;
    if (!bitmap_seek(heap->starts, &next, first + REACH))
        return find_in_ranges(heap->large, address, block);
    struct range range = {address_of(heap, first), address_of(heap, next) - WORD};
    if (address < range.end)
        *block = block_of(range);
    return address < range.end;
}

bool glibc_heap_visit(const struct glibc_heap *heap, struct visitor visitor)
{
    size_t end = bit_of(heap, heap->end);
    for (size_t bit = 0; bit < end && bitmap_seek(heap->starts, &bit, end); bit++) {
        struct block block;
        if (!glibc_heap_find(heap, address_of(heap, bit), &block))
            continue;
        if (!visitor.visit(block, visitor.context))
            return false;
        bit += block.size / CHUNK_ALIGNMENT;
    }
    return true;
}

void glibc_heap_mark_free(struct glibc_heap *heap, uintptr_t block)
{
    bitmap_clear(heap->in_use, bit_of(heap, block) / 2);
}
