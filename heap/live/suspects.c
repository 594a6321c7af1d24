#include "heap/live/suspects.h"

#include "heap/graph/walk.h"
#include "heap/keepers/containers.h"
#include "heap/keepers/doubts.h"
#include "heap/keepers/garbage.h"
#include "heap/keepers/path.h"
#include "heap/keepers/shares.h"
#include "heap/live/seed_groups.h"
#include "heap/live/weights.h"

enum { MOST_SUSPECTS = 512, MOST_WALKS = 3 };

struct search {
    struct job *job;
    const struct inventory *earlier;
    struct amounts least;
    struct suspects *suspects;
    GArray *groups;
    int *first_owners; /* of each seed, in the first walk */
};

static void clear_suspect(void *suspect)
{
    heap_keeper_free(((struct suspect *)suspect)->keeper);
}

struct suspects suspects_new(void)
{
    struct suspects suspects = {g_array_new(false, false, sizeof(struct suspect)),
                                {MLEAK_UNKEPT_WEAK_EVIDENCE, .types = g_ptr_array_new()},
                                .strings = g_string_chunk_new(1024)};
    g_array_set_clear_func(suspects.all, clear_suspect);
    return suspects;
}

void suspects_clear(struct suspects *suspects)
{
    g_array_unref(suspects->all);
    g_ptr_array_unref(suspects->unkept.types);
    g_string_chunk_free(suspects->strings);
}

static struct suspect *suspect_at(const struct search *search, guint index)
{
    return &g_array_index(search->suspects->all, struct suspect, index);
}

static bool is_known(const struct search *search, uintptr_t address)
{
    for (guint i = 0; i < search->suspects->all->len; i++)
        if (suspect_at(search, i)->keeper->address == address ||
            suspect_at(search, i)->keeper->container == address)
            return true;
    return false;
}

static void choose_counted(struct job *job, struct suspect *suspect)
{
    const uintptr_t places[] = {suspect->keeper->address, suspect->keeper->container};
    for (size_t i = 0; i < G_N_ELEMENTS(places) && suspect->keeper->items >= 0 && !suspect->counted; i++) {
        const struct cpython_type *type = job_type_of(job, places[i]);
        if (type && cpython_item_count(&job->python, places[i], type) >= 0) {
            suspect->counted = places[i];
            suspect->counted_type = *type;
        }
    }
}

static void consider(struct search *search, const struct branches *branches, uint32_t container,
                     const struct group *group, GArray *nodes)
{
    if (is_known(search, branch_node(branches, container)->address) ||
        search->suspects->all->len == MOST_SUSPECTS)
        return;
    struct suspect suspect = {heap_keeper_new(), .outer = NO_SUSPECT, .rival = NO_SUSPECT};
    uint32_t named = trace_path(branches, container, search->suspects->strings, suspect.keeper);
    if (!named || is_known(search, suspect.keeper->address) ||
        is_doubtful(branches, container, &group->growth, suspect.keeper)) {
        heap_keeper_free(suspect.keeper);
        return;
    }
    choose_counted(search->job, &suspect);
    if (branch_links(branches, container))
        suspect.link_shape = branch_node(branches, container)->shape;
    g_array_append_val(search->suspects->all, suspect);
    g_array_append_val(nodes, branch_at(branches, named)->node);
}

/* A suspect of a later walk is the rival of the one that had most of its blocks in the first. */
static int find_rival(const struct search *search, const struct graph *graph, const int *owners, guint index)
{
    const struct job *job = search->job;
    double shared[MOST_SUSPECTS] = {0}, most = 0;
    int rival = NO_SUSPECT;
    for (size_t i = 0; i < job->seed_count; i++) {
        int first = search->first_owners[i];
        if (first == NO_SUSPECT || owners[graph->seed_nodes[i]] != (int)index)
            continue;
        shared[first] += seed_amount(job, &job->seeds[i]);
        if (shared[first] > most) {
            most = shared[first];
            rival = first;
        }
    }
    return rival;
}

static void weigh(struct search *search, struct branches *branches, guint first, const GArray *nodes)
{
    struct graph *graph = branches->graph;
    GArray *all = search->suspects->all;
    g_autofree int *owners = weigh_suspects(graph, search->earlier, all, first, nodes);
    g_autoptr(GHashTable) keepers = g_hash_table_new(NULL, NULL);
    for (guint i = first; i < all->len; i++) {
        g_hash_table_insert(keepers, GUINT_TO_POINTER(g_array_index(nodes, uint32_t, i - first)),
                            suspect_at(search, i)->keeper);
        if (search->first_owners)
            suspect_at(search, i)->rival = find_rival(search, graph, owners, i);
    }
    share_out(branches, keepers); /* for what views do not show */
    if (search->first_owners)
        return;
    search->first_owners = g_new0(int, search->job->seed_count + 1);
    for (size_t i = 0; i < search->job->seed_count; i++)
        search->first_owners[i] = owners[graph->seed_nodes[i]];
}

/* Returns whether it found any. */
static bool add_suspects(struct search *search, struct graph *graph)
{
    guint first = search->suspects->all->len;
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(uint32_t));
    struct branches branches = branches_new(graph);
    for (guint i = 0; i < search->groups->len && !job_is_out_of_time(search->job); i++) {
        const struct group *group = &g_array_index(search->groups, struct group, i);
        struct origin enough = {.amount = 2 * search->least.of[origin_resource((uint32_t)group->origin)]};
        branches_grow(&branches, group->seeds);
        g_autoptr(GArray) containers = find_containers(&branches, &group->growth);
        for (guint at = 0; at < containers->len; at++) {
            uint32_t container = g_array_index(containers, uint32_t, at);
            if (!search->first_owners || is_second_keeper(&branches, container, &enough))
                consider(search, &branches, container, group, nodes);
        }
    }
    weigh(search, &branches, first, nodes);
    branches_free(&branches);
    return nodes->len;
}

/* It enters only those suspects for which `is_open` is set. That may be NULL. */
static struct graph *walk_around_suspects(const struct search *search, const bool *is_open)
{
    g_autoptr(GPtrArray) keepers = g_ptr_array_new();
    for (guint i = 0; i < search->suspects->all->len; i++)
        if (!is_open || !is_open[i])
            g_ptr_array_add(keepers, suspect_at(search, i)->keeper);
    g_autoptr(GHashTable) known = places_of(keepers, NULL);
    return walk_from_users_code(search->job, known);
}

/* Returns whether there are any. */
static bool mark_small_containers(const struct search *search, bool *is_small)
{
    double largest = 0;
    bool has_any = false;
    for (guint i = 0; i < search->suspects->all->len; i++)
        largest = MAX(largest, suspect_at(search, i)->held.of[MLEAK_HEAP]);
    for (guint i = 0; i < search->suspects->all->len; i++) {
        const struct suspect *suspect = suspect_at(search, i);
        is_small[i] =
            suspect->counted && suspect->rival == NO_SUSPECT && suspect->held.of[MLEAK_HEAP] < largest / 2;
        has_any |= is_small[i];
    }
    return has_any;
}

static void weigh_again(const struct search *search, struct graph *graph, const bool *is_small)
{
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(struct suspect));
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GPtrArray) originals = g_ptr_array_new();
    for (guint i = 0; i < search->suspects->all->len; i++) {
        uint32_t node = is_small[i] ? graph_find(graph, suspect_at(search, i)->keeper->address) : 0;
        if (!node)
            continue;
        g_ptr_array_add(originals, suspect_at(search, i));
        struct suspect copy = *suspect_at(search, i);
        copy.held = copy.added = copy.blocks = (struct amounts){0};
        g_array_append_val(copies, copy);
        g_array_append_val(nodes, node);
    }
    g_autofree int *owners = weigh_suspects(graph, search->earlier, copies, 0, nodes);
    for (guint i = 0; i < copies->len; i++) {
        struct suspect copy = g_array_index(copies, struct suspect, i), *original = originals->pdata[i];
        copy.outer = original->outer;
        copy.rival = find_rival(search, graph, owners, i);
        if (copy.rival != NO_SUSPECT && !is_small[copy.rival] &&
            copy.held.of[MLEAK_HEAP] > 2 * original->held.of[MLEAK_HEAP])
            *original = copy;
    }
}

/* A dict may be a suspect for its keys alone, while the first walk gave its values to another keeper. */
static void find_rivals_among_suspects(const struct search *search)
{
    bool is_small[MOST_SUSPECTS] = {0};
    if (!mark_small_containers(search, is_small) || job_is_over_budget(search->job, 0))
        return;
    struct graph *graph = walk_around_suspects(search, is_small);
    weigh_again(search, graph, is_small);
    graph_free(graph);
}

static void explain_the_rest(struct search *search, struct graph *graph)
{
    struct job *job = search->job;
    struct heap_unkept *unkept = &search->suspects->unkept;
    const GArray *blocks = g_array_index(search->groups, struct group, 0).seeds;
    g_autoptr(GArray) unreached = g_array_new(false, false, sizeof(uint32_t));
    double reached = 0, rest = 0;
    for (guint i = 0; i < blocks->len; i++) {
        uint32_t seed = g_array_index(blocks, uint32_t, i), node = graph->seed_nodes[seed];
        if (search->first_owners[seed] != NO_SUSPECT)
            continue;
        rest += seed_amount(job, &job->seeds[seed]);
        if (node)
            reached += seed_amount(job, &job->seeds[seed]) * graph_node(graph, node)->scale;
        else
            g_array_append_val(unreached, seed);
    }
    if (graph->is_cut_short) {
        unkept->reason = MLEAK_UNKEPT_TOO_LARGE;
    } else if (reached >= rest / 2) {
        unkept->reason = MLEAK_UNKEPT_WEAK_EVIDENCE;
    } else if (!job->facts.python_code) {
        unkept->reason = MLEAK_UNKEPT_UNREFERENCED;
    } else if (job->facts.interpreter && job->facts.objects_are_in_blocks) {
        job->counts_every_block = false;
        struct garbage *garbage = garbage_find(graph);
        garbage_explain(garbage, unreached, search->suspects->strings, unkept);
        garbage_free(garbage);
        job->counts_every_block = true;
    }
}

void find_suspects(struct job *job, const struct inventory *earlier, struct amounts least, bool explains_rest,
                   struct suspects *suspects)
{
    g_autoptr(GArray) groups = group_live_seeds(job, least);
    struct search search = {job, earlier, least, suspects, groups, NULL};
    job->counts_every_block = true;
    struct graph *graph = walk_everything(job);
    bool found = add_suspects(&search, graph);
    suspects->is_cut_short = graph->is_cut_short || job_is_out_of_time(job);
    if (explains_rest)
        explain_the_rest(&search, graph);
    graph_free(graph);
    /* Mending one of two keepers of the same blocks would free nothing. */
    for (int walks = 1; found && walks < MOST_WALKS && !job_is_over_budget(job, 0); walks++) {
        graph = walk_around_suspects(&search, NULL);
        found = add_suspects(&search, graph);
        graph_free(graph);
    }
    find_rivals_among_suspects(&search);
    g_free(search.first_owners);
}
