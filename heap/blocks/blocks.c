#include "heap/blocks/blocks.h"

#include "heap/blocks/pymalloc.h"
#include "heap/process/maps.h"

struct blocks {
    struct subject subject;
    struct range bounds; /* of all anonymous memory */
    const struct malloc_reader *reader;
    void *heap; /* or NULL */
};

static int compare_starts(gconstpointer first, gconstpointer second)
{
    const struct range *one = first, *other = second;
    return (one->start > other->start) - (one->start < other->start);
}

static GArray *sorted_examples(const struct subject *subject, const struct allocator_hints *hints)
{
    GArray *examples = g_array_new(false, false, sizeof(struct range));
    for (size_t i = 0; i < hints->example_count; i++)
        if (is_anonymous(subject, hints->examples[i], 1))
            g_array_append_vals(examples, &(struct range){hints->examples[i], hints->examples[i] + 1}, 1);
    g_array_sort(examples, compare_starts);
    return examples;
}

static const struct malloc_reader *reader_for(enum malloc_kind kind)
{
    switch (kind) {
    case MALLOC_GLIBC:
        return &glibc_reader;
    case MALLOC_JEMALLOC:
        return &jemalloc_reader;
    case MALLOC_TCMALLOC:
        return &tcmalloc_reader;
    default:
        return NULL;
    }
}

struct blocks *blocks_open(struct memory *memory, const struct allocator_hints *hints)
{
    struct blocks *blocks = g_new0(struct blocks, 1);
    struct subject *subject = &blocks->subject;
    size_t count;
    const struct region *regions = memory_regions(memory, &count);
    GArray *anonymous = maps_anonymous(regions, count);
    if (anonymous->len)
        blocks->bounds = (struct range){g_array_index(anonymous, struct range, 0).start,
                                        g_array_index(anonymous, struct range, anonymous->len - 1).end};
    *subject = (struct subject){.memory = memory,
                                .anonymous = anonymous,
                                .images = images_find(memory),
                                .examples_are_guesses = hints->examples_are_guesses,
                                .cache_mark = hints->cache_mark};
    subject->malloc = ranges_at(subject->images, hints->code);
    subject->examples = sorted_examples(subject, hints);
    subject->pools = hints->python_version ? pools_open(subject, hints->python_version) : NULL;
    blocks->reader = reader_for(hints->kind);
    blocks->heap = blocks->reader ? blocks->reader->open(subject) : NULL;
    return blocks;
}

void blocks_close(struct blocks *blocks)
{
    if (!blocks)
        return;
    if (blocks->heap)
        blocks->reader->close(blocks->heap);
    pools_close(blocks->subject.pools);
    g_array_unref(blocks->subject.examples);
    g_array_unref(blocks->subject.images);
    g_array_unref(blocks->subject.anonymous);
    g_free(blocks);
}

bool blocks_know_malloc(const struct blocks *blocks)
{
    return blocks->heap;
}

bool blocks_are_torn(const struct blocks *blocks)
{
    return blocks->heap && blocks->reader->is_torn && blocks->reader->is_torn(blocks->heap);
}

void blocks_list_holes(const struct blocks *blocks, GArray *ranges)
{
    if (blocks->heap && blocks->reader->list_holes)
        blocks->reader->list_holes(blocks->heap, ranges);
}

bool blocks_find(struct blocks *blocks, uintptr_t address, struct block *block)
{
    /* Most words are no pointers, and must not push slabs out of the caches. */
    if (!range_holds(blocks->bounds, address) || !ranges_at(blocks->subject.anonymous, address))
        return false;
    const struct slab *pool = blocks->subject.pools ? pools_at(blocks->subject.pools, address) : NULL;
    if (pool)
        return slab_find(pool, address, block);
    return blocks->heap && blocks->reader->find(blocks->heap, address, block);
}

void blocks_visit(struct blocks *blocks, bool (*visit)(struct block, void *), void *context)
{
    struct visitor visitor = {visit, context};
    if ((!blocks->heap || blocks->reader->visit(blocks->heap, visitor)) && blocks->subject.pools)
        pools_visit(blocks->subject.pools, visitor);
}

void blocks_visit_malloc(struct blocks *blocks, bool (*visit)(struct block, void *), void *context)
{
    if (blocks->heap)
        blocks->reader->visit(blocks->heap, (struct visitor){visit, context});
}
