#include "heap/graph/latest_items.h"

#include "cpython/references.h"

enum { FEWEST_OTHERS = 2, DEEPEST_WRAPPING = 3 };

static bool is_scope(const struct graph *graph, uint32_t number)
{
    const struct node *node = graph_node(graph, number);
    return !node->parent && (node->kind == NODE_FRAME || node->kind == NODE_OBJECT);
}

bool is_other_way_to_variable(const struct graph *graph, struct edge edge)
{
    if (edge.kind != NODE_OBJECT || edge.evidence != EVIDENCE_REFERENCE || is_scope(graph, edge.from))
        return false;
    uint32_t known = graph_find(graph, edge.target);
    return known && is_scope(graph, graph_node(graph, known)->parent);
}

/* A node's children that lead to growing seeds: the shape of the first, and how many have it. */
struct items {
    uint32_t shape, count;
};

static struct items *count_items(const struct graph *graph, const bool *leads_to_growth)
{
    struct items *all = g_new0(struct items, graph->nodes->len);
    for (uint32_t number = 1; number < graph->nodes->len; number++) {
        const struct node *node = graph_node(graph, number);
        struct items *items = &all[node->parent];
        if (leads_to_growth[number] && (!items->count || items->shape == node->shape))
            *items = (struct items){node->shape, items->count + 1};
    }
    return all;
}

static bool is_container(const struct graph *graph, uint32_t number)
{
    const struct node *node = graph_node(graph, number);
    const struct cpython_type *type =
        node->kind == NODE_OBJECT ? job_type_of(graph->job, node->address) : NULL;
    return type && cpython_item_count(&graph->job->python, node->address, type) >= 0;
}

/* The item may be wrapped, as in `results.append((fold, model))`. */
static bool joins_others(const struct graph *graph, const struct items *items, uint32_t parent, uint32_t item)
{
    for (int depth = 0; depth < DEEPEST_WRAPPING && !is_scope(graph, parent) && parent; depth++) {
        if (items[parent].count >= FEWEST_OTHERS && items[parent].shape == graph_node(graph, item)->shape &&
            is_container(graph, parent))
            return true;
        item = parent;
        parent = graph_node(graph, parent)->parent;
    }
    return false;
}

static bool is_beneath(const struct graph *graph, uint32_t number, uint32_t ancestor)
{
    while (number && number != ancestor)
        number = graph_node(graph, number)->parent;
    return number;
}

void move_latest_items(struct graph *graph, const GArray *edges)
{
    g_autofree bool *leads_to_growth = graph_ways_to_growth(graph);
    struct items *items = NULL;
    for (guint i = 0; i < edges->len; i++) {
        struct edge edge = g_array_index(edges, struct edge, i);
        uint32_t item = graph_find(graph, edge.target);
        if (!leads_to_growth[item] || !is_other_way_to_variable(graph, edge))
            continue;
        items = items ? items : count_items(graph, leads_to_growth);
        if (joins_others(graph, items, edge.from, item) && !is_beneath(graph, edge.from, item))
            graph_node(graph, item)->parent = edge.from;
    }
    g_free(items);
}
