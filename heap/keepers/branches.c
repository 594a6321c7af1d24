#include "heap/keepers/branches.h"

#include "capture/hash.h"

enum {
    LONGEST_LINK = 6,   /* in nodes, as from an exception through its traceback and frame to the one before */
    LINKS_OF_CHAIN = 8, /* nothing is nested this deep by design */
    LINKS_WITH_ITEMS = 2
};

struct branches branches_new(struct graph *graph)
{
    return (struct branches){graph, g_array_new(FALSE, TRUE, sizeof(struct branch)),
                             g_new0(uint32_t, graph->nodes->len)};
}

void branches_free(struct branches *branches)
{
    g_array_unref(branches->all);
    g_free(branches->of_node);
}

static struct branch *writable(struct branches *branches, uint32_t number)
{
    return &g_array_index(branches->all, struct branch, number);
}

/* Adds the node and its missing ancestors, parents first. */
static uint32_t branch_for(struct branches *branches, uint32_t node)
{
    uint32_t missing = 0, known = node;
    for (; known && !branches->of_node[known]; known = graph_node(branches->graph, known)->parent)
        missing++;
    uint32_t first = branches->all->len;
    g_array_set_size(branches->all, first + missing);
    for (uint32_t at = node, number = first + missing; number-- > first;
         at = graph_node(branches->graph, at)->parent) {
        *writable(branches, number) =
            (struct branch){.node = at, .parent = number > first ? number - 1 : branches->of_node[known]};
        branches->of_node[at] = number;
    }
    return branches->of_node[node];
}

void branches_grow(struct branches *branches, const GArray *seeds)
{
    const struct graph *graph = branches->graph;
    for (uint32_t number = 0; number < branches->all->len; number++)
        branches->of_node[branch_at(branches, number)->node] = 0;
    g_array_set_size(branches->all, 0);
    g_array_set_size(branches->all, 1);
    for (guint i = 0; i < seeds->len; i++) {
        uint32_t seed = g_array_index(seeds, uint32_t, i), node = graph->seed_nodes[seed];
        if (!node)
            continue;
        struct branch *branch = writable(branches, branch_for(branches, node));
        branch->seeds++;
        branch->amount +=
            (float)seed_amount(graph->job, &graph->job->seeds[seed]) * graph_node(graph, node)->scale;
    }
    for (uint32_t number = branches->all->len - 1; number; number--) {
        struct branch *branch = writable(branches, number), *parent = writable(branches, branch->parent);
        parent->seeds += branch->seeds;
        parent->amount += branch->amount;
        branch->next_sibling = parent->first_child;
        parent->first_child = number;
        if (!parent->heaviest || branch->amount >= branch_at(branches, parent->heaviest)->amount)
            parent->heaviest = number;
    }
}

const struct cpython_type *branch_type(const struct branches *branches, uint32_t number)
{
    const struct node *node = branch_node(branches, number);
    return node->kind == NODE_OBJECT ? job_type_of(branches->graph->job, node->address) : NULL;
}

size_t branch_links(const struct branches *branches, uint32_t number)
{
    const struct node *first = branch_node(branches, number);
    if (first->kind != NODE_OBJECT && first->kind != NODE_NATIVE)
        return 0;
    size_t links = 0, with_items = 0;
    uint32_t last = number, gap = 0;
    uint64_t way = 0, first_way = 0; /* a hash of the shapes between two links */
    for (uint32_t at = number; (at = branch_at(branches, at)->heaviest) && gap++ < LONGEST_LINK;) {
        way = mleak_mix(way, branch_node(branches, at)->shape);
        if (branch_node(branches, at)->shape != first->shape)
            continue;
        /* What holds a chain may be of the links' type, and is no link. */
        if (links == 1 && way != first_way && first->kind == NODE_OBJECT)
            return 0;
        with_items +=
            with_items == links && branch_at(branches, at)->seeds < branch_at(branches, last)->seeds;
        first_way = links++ ? first_way : way;
        last = at;
        way = gap = 0;
    }
    return links >= LINKS_OF_CHAIN || with_items > LINKS_WITH_ITEMS ? links : 0;
}
