#include "heap/keepers/unshown.h"

#include "heap/graph/views.h"
#include "heap/keepers/answer.h"

enum {
    SMALLEST_BASE = 1024, /* beneath this, a copy's own header takes about as much */
    LONGEST_WAY_TO_BASE = 4
};

struct slice {
    uint32_t branch;
    uintptr_t base;
};

/* The outermost views on the way to the keepers' blocks, if they show only a part. */
static GArray *find_slices(const struct branches *branches, const uint32_t *owners)
{
    struct job *job = branches->graph->job;
    GArray *slices = g_array_new(FALSE, FALSE, sizeof(struct slice));
    g_autofree bool *is_in_slice = g_new0(bool, branches->all->len);
    for (uint32_t number = 1; number < branches->all->len && !memory_has_expired(job->memory); number++) {
        is_in_slice[number] = is_in_slice[branch_at(branches, number)->parent];
        if (is_in_slice[number] || !owners[number] || !branch_at(branches, number)->first_child)
            continue;
        struct view view = view_at(job, branch_node(branches, number));
        is_in_slice[number] = view.base && view.bytes >= SMALLEST_BASE && view.part < 1;
        if (is_in_slice[number])
            g_array_append_val(slices, ((struct slice){number, view.base}));
    }
    return slices;
}

/* A tensor's view refers to the tensor that it was made from, which shows everything and is not in use.
 * Arrow's arrays are in two parts. */
static bool is_behind_a_view(struct graph *graph, const struct node *node, uintptr_t base)
{
    for (int steps = 0; steps < LONGEST_WAY_TO_BASE && node->parent; steps++) {
        node = graph_node(graph, node->parent);
        if (view_at(graph->job, node).base == base)
            return true;
    }
    return false;
}

/* Many views may show all of a base between them, as its rows do, and only one of them leads to its block. */
static void add_up_parts(struct graph *graph, GHashTable *shapes, GHashTable *parts)
{
    for (uint32_t number = 1; number < graph->nodes->len; number++) {
        const struct node *node = graph_node(graph, number);
        if (!g_hash_table_contains(shapes, GUINT_TO_POINTER(node->shape)))
            continue;
        struct view view = view_at(graph->job, node);
        double *part = g_hash_table_lookup(parts, (void *)view.base);
        if (part && !is_behind_a_view(graph, node, view.base))
            *part += view.part * node->scale;
    }
}

void measure_unshown(const struct branches *branches, const uint32_t *owners, GHashTable *keepers)
{
    struct graph *graph = branches->graph;
    /* The views that a walk has not come to may show the rest. */
    if (graph->is_cut_short)
        return;
    g_autoptr(GArray) slices = find_slices(branches, owners);
    if (!slices->len)
        return;
    const struct slice *first = (struct slice *)slices->data, *end = first + slices->len;
    g_autoptr(GHashTable) shapes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) parts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (const struct slice *slice = first; slice < end; slice++) {
        g_hash_table_add(shapes, GUINT_TO_POINTER(branch_node(branches, slice->branch)->shape));
        g_hash_table_insert(parts, (void *)slice->base, g_new0(double, 1));
    }
    add_up_parts(graph, shapes, parts);
    for (const struct slice *slice = first; slice < end && !memory_has_expired(graph->job->memory); slice++) {
        struct heap_keeper *keeper = g_hash_table_lookup(keepers, GUINT_TO_POINTER(owners[slice->branch]));
        double part = *(double *)g_hash_table_lookup(parts, (void *)slice->base);
        keeper->unshown += branch_at(branches, slice->branch)->amount * MAX(1 - part, 0);
    }
}
