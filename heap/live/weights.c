#include "heap/live/weights.h"

enum { UNDECIDED = NO_SUSPECT - 1 };

/* A parent mostly comes before its children, but not once an item has been moved to its container. */
static void decide_owners(const struct graph *graph, int *owners)
{
    for (uint32_t number = 1; number < graph->nodes->len; number++) {
        uint32_t top = number;
        /* What hangs from a pointer into the middle of a block is seldom the same suspect's twice. */
        while (owners[top] == UNDECIDED && graph_node(graph, top)->evidence != EVIDENCE_INTERIOR)
            top = graph_node(graph, top)->parent;
        owners[top] = MAX(owners[top], NO_SUSPECT);
        for (uint32_t at = number; at != top; at = graph_node(graph, at)->parent)
            owners[at] = owners[top];
    }
}

static void add(GArray *suspects, int owner, const struct node *node, enum mleak_resource resource,
                double amount, bool is_new)
{
    while (owner != NO_SUSPECT) {
        struct suspect *suspect = &g_array_index(suspects, struct suspect, owner);
        suspect->held.of[resource] += amount * node->scale;
        suspect->added.of[resource] += is_new ? amount * node->scale : 0;
        suspect->blocks.of[resource] += node->scale;
        suspect->is_estimate |= node->scale > 1;
        owner = suspect->outer;
    }
}

/* A path has only the links that lead to new blocks. */
static void count_links(const struct graph *graph, const int *owners, GArray *suspects, guint first)
{
    g_autofree size_t *links = g_new0(size_t, suspects->len + 1);
    for (uint32_t number = 1; number < graph->nodes->len; number++)
        if (owners[number] != NO_SUSPECT)
            links[owners[number]] += graph_node(graph, number)->shape ==
                                     g_array_index(suspects, struct suspect, owners[number]).link_shape;
    for (guint i = first; i < suspects->len; i++) {
        GArray *path = g_array_index(suspects, struct suspect, i).keeper->path;
        struct heap_step *last = &g_array_index(path, struct heap_step, path->len - 1);
        last->repeats = MAX(last->repeats, links[i]);
    }
}

int *weigh_suspects(struct graph *graph, const struct inventory *earlier, GArray *suspects, guint first,
                    const GArray *nodes)
{
    const struct job *job = graph->job;
    int *owners = g_new(int, graph->nodes->len);
    for (uint32_t number = 0; number < graph->nodes->len; number++)
        owners[number] = number ? UNDECIDED : NO_SUSPECT;
    for (guint i = 0; i < nodes->len; i++)
        owners[g_array_index(nodes, uint32_t, i)] = (int)(first + i);
    decide_owners(graph, owners);
    count_links(graph, owners, suspects, first);
    for (guint i = 0; i < nodes->len; i++)
        g_array_index(suspects, struct suspect, first + i).outer =
            owners[graph_node(graph, g_array_index(nodes, uint32_t, i))->parent];
    for (uint32_t number = 1; number < graph->nodes->len; number++) {
        const struct node *node = graph_node(graph, number);
        struct block block;
        if (owners[number] != NO_SUSPECT && node->kind >= NODE_OBJECT &&
            blocks_find(job->blocks, node->address, &block))
            add(suspects, owners[number], node, MLEAK_HEAP, (double)block.size,
                !inventory_has(earlier, block));
    }
    for (size_t i = 0; i < job->seed_count; i++) {
        const struct seed *seed = &job->seeds[i];
        uint32_t node = graph->seed_nodes[i];
        if (origin_resource(seed->origin) != MLEAK_HEAP)
            add(suspects, owners[node], graph_node(graph, node), origin_resource(seed->origin),
                seed_amount(job, seed), origin_is_new(seed->origin));
    }
    return owners;
}
