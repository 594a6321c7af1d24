#include "heap/keepers/garbage.h"

#include "heap/graph/edges.h"
#include "heap/keepers/components.h"
#include "heap/keepers/path.h"

enum {
    MOST_TYPES = 4,
    MOST_LINKS_FOR_TYPES = 4096,
    FEWEST_MISCOUNTED = 3 /* one or two may be in the hands of a call, or be torn */
};

/* Numbers here count from the first node that is garbage. */
struct piece {
    uint32_t first_link; /* its links end where the next piece's begin */
    uint32_t references; /* from other pieces */
    uint32_t cause;      /* 1 + the piece that is to blame for this one, or 0 */
    bool is_namespace;   /* its owner stands for it */
    enum mleak_unkept reason;
};

struct garbage {
    struct graph *graph;
    uint32_t first;
    GArray *pieces, *links;
    uint32_t *components; /* of each piece */
};

static struct piece *piece_at(const struct garbage *garbage, uint32_t number)
{
    return &g_array_index(garbage->pieces, struct piece, number);
}

static const struct node *node_of(const struct garbage *garbage, uint32_t piece)
{
    return graph_node(garbage->graph, garbage->first + piece);
}

static uint32_t *link_at(const struct garbage *garbage, uint32_t number)
{
    return &g_array_index(garbage->links, uint32_t, number);
}

static uint32_t links_end(const struct garbage *garbage, uint32_t piece)
{
    return piece + 1 < garbage->pieces->len ? piece_at(garbage, piece + 1)->first_link : garbage->links->len;
}

static uint32_t add_piece(struct garbage *garbage, struct edge edge)
{
    edge.from = 0;
    uint32_t node = graph_add(garbage->graph, edge);
    graph_claim_seeds(garbage->graph, node);
    g_array_set_size(garbage->pieces, garbage->pieces->len + 1);
    return node;
}

static bool add_if_object(struct block block, void *context)
{
    struct garbage *garbage = context;
    struct edge edge = {0};
    uintptr_t object = job_object_in(garbage->graph->job, block);
    if (object && !graph_find(garbage->graph, object) && edge_from_word(garbage->graph->job, object, &edge))
        add_piece(garbage, edge);
    return graph_goes_on(garbage->graph);
}

static void add_if_new(struct edge edge, G_GNUC_UNUSED const struct cpython_reference *reference,
                       void *context)
{
    struct garbage *garbage = context;
    if (!graph_find(garbage->graph, edge.target))
        add_piece(garbage, edge);
}

/* Those of large containers, which the walk passed over. */
static void visit_skipped_items(struct garbage *garbage, edge_visitor *visit)
{
    struct graph *graph = garbage->graph;
    for (guint i = 0; i < graph->sampled->len && graph_goes_on(graph); i++)
        edges_visit(graph, g_array_index(graph->sampled, uint32_t, i), visit, garbage);
}

static bool points_to(const struct garbage *garbage, uint32_t piece, uint32_t target)
{
    for (uint32_t link = piece_at(garbage, piece)->first_link;
         link < links_end(garbage, piece) && graph_goes_on(garbage->graph); link++)
        if (*link_at(garbage, link) == target)
            return true;
    return false;
}

static void add_link(struct edge edge, const struct cpython_reference *reference, void *context)
{
    struct garbage *garbage = context;
    uint32_t node = graph_find(garbage->graph, edge.target), from = edge.from - garbage->first;
    if ((node && node < garbage->first) || edge.evidence == EVIDENCE_INTERIOR)
        return;
    uint32_t to = (node ? node : add_piece(garbage, edge)) - garbage->first;
    /* A native object knows its Python wrapper, and a std::string points into itself. */
    if (!reference && (to == from || (edge.kind == NODE_OBJECT && to < from && points_to(garbage, to, from))))
        return;
    g_array_append_val(garbage->links, to);
    piece_at(garbage, to)->references++;
}

static void link_pieces(struct garbage *garbage)
{
    struct graph *graph = garbage->graph;
    for (uint32_t node = 1; node < graph->nodes->len && graph_goes_on(graph); node++) {
        uintptr_t object = graph_node(graph, node)->address;
        const struct cpython_type *type =
            graph_node(graph, node)->kind == NODE_OBJECT ? job_type_of(graph->job, object) : NULL;
        uint32_t dict = type ? graph_find(graph, cpython_namespace(&graph->job->python, object, type)) : 0;
        if (dict >= garbage->first)
            piece_at(garbage, dict - garbage->first)->is_namespace = true;
    }
    for (uint32_t piece = 0; piece < garbage->pieces->len && graph_goes_on(graph); piece++) {
        piece_at(garbage, piece)->first_link = garbage->links->len;
        if (!piece_at(garbage, piece)->is_namespace)
            edges_visit(graph, garbage->first + piece, add_link, garbage);
    }
}

static void find_cycles(struct garbage *garbage)
{
    uint32_t count = garbage->pieces->len;
    g_autofree uint32_t *starts = g_new0(uint32_t, count + 1);
    for (uint32_t piece = 0; piece < count; piece++)
        starts[piece + 1] = links_end(garbage, piece);
    garbage->components = find_components(count, starts, (const uint32_t *)garbage->links->data);
}

/* Blames the piece for all that it leads to and that has no cause yet. */
static void blame(struct garbage *garbage, uint32_t cause, enum mleak_unkept reason)
{
    if (piece_at(garbage, cause)->cause)
        return;
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof cause);
    g_array_append_val(waiting, cause);
    piece_at(garbage, cause)->cause = cause + 1;
    piece_at(garbage, cause)->reason = reason;
    for (guint i = 0; i < waiting->len; i++) {
        uint32_t piece = g_array_index(waiting, uint32_t, i);
        for (uint32_t link = piece_at(garbage, piece)->first_link; link < links_end(garbage, piece); link++) {
            struct piece *next = piece_at(garbage, *link_at(garbage, link));
            if (!next->cause) {
                next->cause = cause + 1;
                g_array_append_val(waiting, *link_at(garbage, link));
            }
        }
    }
}

static const struct cpython_type *type_of(const struct garbage *garbage, uint32_t piece)
{
    const struct node *node = node_of(garbage, piece);
    return node->kind == NODE_OBJECT ? job_type_of(garbage->graph->job, node->address) : NULL;
}

/* A cycle is the collector's to free unless one of its references to an object is from something that it
 * cannot see. */
static void blame_cycles(struct garbage *garbage, enum mleak_unkept reason)
{
    for (uint32_t piece = 0; piece < garbage->pieces->len && graph_goes_on(garbage->graph); piece++) {
        const struct cpython_type *type = type_of(garbage, piece);
        if ((type && type->is_collected) != (reason == MLEAK_UNKEPT_GC_CYCLE))
            continue;
        for (uint32_t link = piece_at(garbage, piece)->first_link; link < links_end(garbage, piece); link++) {
            uint32_t next = *link_at(garbage, link);
            if (garbage->components[next] == garbage->components[piece] && type_of(garbage, next))
                blame(garbage, next, reason);
        }
    }
}

static void blame_counts(struct garbage *garbage)
{
    for (uint32_t piece = 0; piece < garbage->pieces->len && graph_goes_on(garbage->graph); piece++) {
        uint32_t count =
            type_of(garbage, piece) && !piece_at(garbage, piece)->is_namespace
                ? cpython_reference_count(&garbage->graph->job->python, node_of(garbage, piece)->address)
                : 0;
        if (count > piece_at(garbage, piece)->references && count != UINT32_MAX)
            blame(garbage, piece, MLEAK_UNKEPT_REFCOUNT);
    }
}

static void excuse(struct edge edge, G_GNUC_UNUSED const struct cpython_reference *reference, void *context)
{
    struct garbage *garbage = context;
    uint32_t node = graph_find(garbage->graph, edge.target);
    if (node >= garbage->first)
        blame(garbage, node - garbage->first, MLEAK_UNKEPT_TOO_LARGE);
}

struct garbage *garbage_find(struct graph *graph)
{
    struct garbage *garbage = g_new(struct garbage, 1);
    *garbage = (struct garbage){graph, graph->nodes->len, g_array_new(FALSE, TRUE, sizeof(struct piece)),
                                g_array_new(FALSE, FALSE, sizeof(uint32_t)), NULL};
    graph->reads_every_item = true;
    blocks_visit(graph->job->blocks, add_if_object, garbage);
    visit_skipped_items(garbage, add_if_new);
    link_pieces(garbage);
    if (graph->is_cut_short)
        return garbage;
    find_cycles(garbage);
    visit_skipped_items(garbage, excuse);
    /* gc.collect() frees only what neither of the others holds. */
    blame_cycles(garbage, MLEAK_UNKEPT_NATIVE_CYCLE);
    blame_counts(garbage);
    blame_cycles(garbage, MLEAK_UNKEPT_GC_CYCLE);
    return garbage;
}

void garbage_free(struct garbage *garbage)
{
    g_array_unref(garbage->pieces);
    g_array_unref(garbage->links);
    g_free(garbage->components);
    g_free(garbage);
}

static void list_types(const struct garbage *garbage, uint32_t cause, GStringChunk *strings, GPtrArray *types)
{
    uint32_t members[MOST_LINKS_FOR_TYPES + 1] = {cause}, count = 1;
    uint32_t links_left =
        piece_at(garbage, cause)->reason == MLEAK_UNKEPT_REFCOUNT ? 0 : MOST_LINKS_FOR_TYPES;
    for (uint32_t i = 0; i < count && types->len < MOST_TYPES; i++) {
        const char *name = type_name_of(garbage->graph->job, node_of(garbage, members[i]), strings);
        if (name && !g_ptr_array_find(types, name, NULL))
            g_ptr_array_add(types, (void *)name);
        for (uint32_t link = piece_at(garbage, members[i])->first_link;
             link < links_end(garbage, members[i]) && links_left; link++, links_left--) {
            uint32_t next = *link_at(garbage, link);
            if (next != cause && garbage->components[next] == garbage->components[cause])
                members[count++] = next;
        }
    }
}

/* 1 + the piece, or 0. */
static uint32_t cause_of_seed(const struct garbage *garbage, uint32_t seed)
{
    uint32_t node = garbage->graph->seed_nodes[seed];
    return node >= garbage->first ? piece_at(garbage, node - garbage->first)->cause : 0;
}

/* A count is too high only as far as the reader can see. Code that miscounts does so for one object after
 * another of a type. Returns 1 + one of them, or 0. */
static uint32_t miscounted_example(const struct garbage *garbage, const GArray *seeds)
{
    g_autoptr(GHashTable) causes = g_hash_table_new(NULL, NULL), counts = g_hash_table_new(NULL, NULL);
    uint32_t example = 0;
    for (guint i = 0, most = FEWEST_MISCOUNTED - 1; i < seeds->len; i++) {
        uint32_t cause = cause_of_seed(garbage, g_array_index(seeds, uint32_t, i));
        if (!cause || piece_at(garbage, cause - 1)->reason != MLEAK_UNKEPT_REFCOUNT ||
            !g_hash_table_add(causes, GUINT_TO_POINTER(cause)))
            continue;
        void *shape = GUINT_TO_POINTER(node_of(garbage, cause - 1)->shape);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, shape)) + 1;
        g_hash_table_insert(counts, shape, GUINT_TO_POINTER(count));
        example = count > most ? cause : example;
        most = MAX(most, count);
    }
    return example;
}

void garbage_explain(const struct garbage *garbage, const GArray *seeds, GStringChunk *strings,
                     struct heap_unkept *unkept)
{
    const struct graph *graph = garbage->graph;
    double amounts[MLEAK_UNKEPT_COUNT] = {0};
    uint32_t examples[MLEAK_UNKEPT_COUNT] = {0};
    for (guint i = 0; i < seeds->len; i++) {
        uint32_t seed = g_array_index(seeds, uint32_t, i), node = graph->seed_nodes[seed];
        uint32_t cause = cause_of_seed(garbage, seed);
        enum mleak_unkept reason = cause  ? piece_at(garbage, cause - 1)->reason
                                   : node ? MLEAK_UNKEPT_WEAK_EVIDENCE
                                          : MLEAK_UNKEPT_UNREFERENCED;
        amounts[reason] += seed_amount(graph->job, &graph->job->seeds[seed]);
        examples[reason] = cause;
    }
    for (int reason = 0; reason < MLEAK_UNKEPT_COUNT; reason++)
        unkept->reason =
            amounts[reason] > amounts[unkept->reason] ? (enum mleak_unkept)reason : unkept->reason;
    unkept->holds.amount = amounts[unkept->reason];
    uint32_t example = examples[unkept->reason];
    if (unkept->reason == MLEAK_UNKEPT_REFCOUNT && !(example = miscounted_example(garbage, seeds)))
        unkept->reason = MLEAK_UNKEPT_WEAK_EVIDENCE;
    if (graph->is_cut_short || memory_has_expired(graph->job->memory))
        unkept->reason = MLEAK_UNKEPT_TOO_LARGE;
    if (example && unkept->reason != MLEAK_UNKEPT_TOO_LARGE)
        list_types(garbage, example - 1, strings, unkept->types);
}
