#include "heap/graph/graph.h"

#include "capture/hash.h"

enum { FIRST_TABLE = 1 << 12, NEIGHBOURHOOD = 512, GRAIN = 32 };

/* At most this is made from each node afterwards: its branch, or its place in the search for cycles. */
enum { BYTES_FROM_NODE = 36 };

/* With part of the address in the table, a search seldom has to fetch a node. */
struct slot {
    uint32_t node, low_bits;
};

struct graph *graph_new(struct job *job)
{
    struct graph *graph = g_new(struct graph, 1);
    *graph = (struct graph){.job = job,
                            .nodes = g_array_new(FALSE, FALSE, sizeof(struct node)),
                            .sampled = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                            .table = g_new0(struct slot, FIRST_TABLE),
                            .table_size = FIRST_TABLE,
                            .seed_nodes = g_new0(uint32_t, job->seed_count),
                            .reached = g_new0(double, job->origin_count)};
    struct node root = {.scale = 1};
    g_array_append_val(graph->nodes, root);
    return graph;
}

void graph_free(struct graph *graph)
{
    g_array_unref(graph->nodes);
    g_array_unref(graph->sampled);
    g_free(graph->table);
    g_free(graph->seed_nodes);
    g_free(graph->reached);
    g_free(graph);
}

/* Neighbouring blocks, which are often visited together, get neighbouring slots. */
static struct slot *slot_for(const struct graph *graph, uintptr_t address)
{
    size_t mask = graph->table_size - 1,
           index = mleak_mix(0, address / NEIGHBOURHOOD) + address % NEIGHBOURHOOD / GRAIN;
    for (;; index++) {
        struct slot *slot = &graph->table[index & mask];
        if (!slot->node ||
            (slot->low_bits == (uint32_t)address && graph_node(graph, slot->node)->address == address))
            return slot;
    }
}

uint32_t graph_find(const struct graph *graph, uintptr_t address)
{
    return slot_for(graph, address)->node;
}

static void list_node(struct graph *graph, uint32_t number)
{
    uintptr_t address = graph_node(graph, number)->address;
    *slot_for(graph, address) = (struct slot){number, (uint32_t)address};
}

/* The others' addresses may be an object's too. */
static bool is_listed(const struct node *node)
{
    return node->kind >= NODE_OBJECT;
}

static void enlarge_table(struct graph *graph)
{
    g_free(graph->table);
    graph->table = g_new0(struct slot, graph->table_size *= 2);
    for (uint32_t number = 1; number < graph->nodes->len; number++)
        if (is_listed(graph_node(graph, number)))
            list_node(graph, number);
}

void graph_look_at_budget(struct graph *graph)
{
    uint64_t nodes = graph->nodes->len + WORK_PER_LOOK,
             more_slots = 2 * nodes > graph->table_size ? graph->table_size : 0;
    graph->is_cut_short =
        graph->is_cut_short ||
        job_is_over_budget(graph->job, nodes * BYTES_FROM_NODE + more_slots * sizeof(struct slot));
}

uint32_t graph_shape_of(struct job *job, struct edge edge)
{
    struct block block = {0};
    uintptr_t first_word = edge.kind == NODE_NATIVE ? memory_word(job->memory, edge.target) : 0;
    if (edge.kind == NODE_OBJECT)
        return (uint32_t)mleak_mix(edge.kind, cpython_type_of(&job->python, edge.target));
    if (first_word && native_class_of(job->names, first_word))
        return (uint32_t)mleak_mix(edge.kind, first_word);
    if (edge.kind == NODE_NATIVE)
        blocks_find(job->blocks, edge.target, &block);
    return (uint32_t)mleak_mix(edge.kind, block.size);
}

uint32_t graph_add(struct graph *graph, struct edge edge)
{
    uint32_t number = graph->nodes->len;
    if (2ul * number > graph->table_size)
        enlarge_table(graph);
    struct node node = {.address = edge.target,
                        .parent = edge.from,
                        .shape = graph_shape_of(graph->job, edge),
                        .scale = graph_node(graph, edge.from)->scale * (float)MAX(edge.stride, 1),
                        .kind = edge.kind,
                        .evidence = edge.evidence};
    g_array_append_val(graph->nodes, node);
    if (is_listed(&node))
        list_node(graph, number);
    return number;
}

static void claim(struct graph *graph, uint32_t number, const struct seed *first)
{
    const struct job *job = graph->job;
    for (const struct seed *seed = first;
         first && seed < job->seeds + job->seed_count && seed->handle == first->handle; seed++) {
        uint32_t *place = &graph->seed_nodes[seed - job->seeds];
        if (!*place && job->origins[seed->origin].kind == job->origins[first->origin].kind) {
            *place = number;
            graph->reached[seed->origin] += seed_amount(job, seed) * graph_node(graph, number)->scale;
        }
    }
}

void graph_claim_seeds(struct graph *graph, uint32_t number)
{
    struct job *job = graph->job;
    const struct node *node = graph_node(graph, number);
    if (is_listed(node))
        claim(graph, number, job_seed(job, HANDLE_ADDRESS, node->address));
    const struct cpython_type *type = node->kind == NODE_OBJECT && job->seed_count > job->address_seed_count
                                          ? job_type_of(job, node->address)
                                          : NULL;
    if (!type)
        return;
    int descriptor = cpython_descriptor(&job->python, node->address, type);
    if (descriptor >= 0)
        claim(graph, number, job_seed(job, HANDLE_DESCRIPTOR, (uintptr_t)descriptor));
    uintptr_t thread = cpython_thread_handle(&job->python, node->address, type);
    if (thread)
        claim(graph, number, job_seed(job, HANDLE_THREAD, thread));
}

bool *graph_ways_to_growth(const struct graph *graph)
{
    const struct job *job = graph->job;
    bool *ways = g_new0(bool, graph->nodes->len);
    for (size_t i = 0; i < job->seed_count; i++)
        if (job->origins[job->seeds[i].origin].is_growing)
            for (uint32_t at = graph->seed_nodes[i]; at && !ways[at]; at = graph_node(graph, at)->parent)
                ways[at] = true;
    return ways;
}
