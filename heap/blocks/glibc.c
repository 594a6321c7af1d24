#include "heap/blocks/glibc_arenas.h"
#include "heap/blocks/glibc_bins.h"
#include "heap/blocks/glibc_mapped.h"

struct glibc {
    GArray *heaps;
    struct mapped_chunks *mapped;
};

static void close_glibc(void *self)
{
    struct glibc *glibc = self;
    mapped_chunks_close(glibc->mapped);
    g_array_unref(glibc->heaps);
    g_free(glibc);
}

static bool find(void *self, uintptr_t address, struct block *block)
{
    struct glibc *glibc = self;
    const struct glibc_heap *heap = ranges_at(glibc->heaps, address);
    return (heap && glibc_heap_find(heap, address, block)) ||
           mapped_chunks_find(glibc->mapped, address, block);
}

static bool visit(void *self, struct visitor visitor)
{
    struct glibc *glibc = self;
    for (guint i = 0; i < glibc->heaps->len; i++)
        if (!glibc_heap_visit(&g_array_index(glibc->heaps, struct glibc_heap, i), visitor))
            return false;
    return mapped_chunks_visit(glibc->mapped, visitor);
}

static bool is_torn(void *self)
{
    struct glibc *glibc = self;
    for (guint i = 0; i < glibc->heaps->len; i++)
        if (g_array_index(glibc->heaps, struct glibc_heap, i).is_torn)
            return true;
    return false;
}

static void list_holes(void *self, GArray *ranges)
{
    struct glibc *glibc = self;
    for (guint i = 0; i < glibc->heaps->len; i++) {
        const GArray *holes = g_array_index(glibc->heaps, struct glibc_heap, i).holes;
        g_array_append_vals(ranges, holes->data, holes->len);
    }
}

static bool stop(G_GNUC_UNUSED struct block block, G_GNUC_UNUSED void *context)
{
    return false;
}

static void *open_glibc(const struct subject *subject)
{
    struct glibc *glibc = g_new(struct glibc, 1);
    glibc->heaps = glibc_find_heaps(subject);
    glibc_walk_heaps(subject, glibc->heaps);
    glibc->mapped = mapped_chunks_open(subject, glibc->heaps);
    bool is_empty = visit(glibc, (struct visitor){stop, NULL});
    if (is_empty)
        close_glibc(glibc);
    return is_empty ? NULL : glibc;
}

const struct malloc_reader glibc_reader = {open_glibc, close_glibc, find, visit, is_torn, list_holes};
