#include "heap/keepers/search.h"

#include "heap/graph/walk.h"
#include "heap/keepers/containers.h"
#include "heap/keepers/doubts.h"
#include "heap/keepers/garbage.h"
#include "heap/keepers/groups.h"
#include "heap/keepers/line.h"
#include "heap/keepers/path.h"
#include "heap/keepers/shares.h"

static const double MOST = 0.5;

enum { MOST_KEEPERS = 64, MOST_WALKS = 3, SEEDS_TO_SCATTER = 32 };

struct search {
    struct job *job;
    struct heap_answer answer;
    GArray *groups;
    double *reached; /* of each origin, by the first walk and before any garbage is added to its graph */
};

static struct heap_keeper *known_keeper(const struct search *search, const struct heap_keeper *found)
{
    for (guint i = 0; i < search->answer.keepers->len; i++)
        if (((struct heap_keeper *)search->answer.keepers->pdata[i])->address == found->address)
            return search->answer.keepers->pdata[i];
    return NULL;
}

/* Thousands of origins may share one. */
static bool is_known_with_line(const struct search *search, uintptr_t container)
{
    for (guint i = 0; i < search->answer.keepers->len; i++) {
        const struct heap_keeper *keeper = search->answer.keepers->pdata[i];
        if (keeper->container == container && keeper->line != NO_ORIGIN)
            return true;
    }
    return false;
}

static void consider(struct search *search, const struct branches *branches, uint32_t container,
                     struct group *group, GHashTable *new_keepers)
{
    if (is_known_with_line(search, branch_node(branches, container)->address))
        return;
    struct heap_keeper *keeper = heap_keeper_new();
    uint32_t named = trace_path(branches, container, search->answer.strings, keeper);
    find_line(branches, container, &group->growth, keeper);
    if (!named || is_doubtful(branches, container, &group->growth, keeper)) {
        group->has_doubtful_keeper |= named;
        heap_keeper_free(keeper);
        return;
    }
    struct heap_keeper *known = known_keeper(search, keeper);
    if (known && known->line == NO_ORIGIN && known->container == keeper->container)
        known->line = keeper->line;
    if (known || search->answer.keepers->len == MOST_KEEPERS) {
        heap_keeper_free(keeper);
        return;
    }
    g_ptr_array_add(search->answer.keepers, keeper);
    g_hash_table_insert(new_keepers, GUINT_TO_POINTER(branch_at(branches, named)->node), keeper);
}

/* Returns whether it found any. */
static bool add_keepers(struct search *search, struct graph *graph, bool are_first)
{
    g_autoptr(GHashTable) new_keepers = g_hash_table_new(NULL, NULL);
    struct branches branches = branches_new(graph);
    for (guint i = 0; i < search->groups->len && !job_is_out_of_time(search->job); i++) {
        struct group *group = &g_array_index(search->groups, struct group, i);
        branches_grow(&branches, group->seeds);
        g_autoptr(GArray) containers = find_containers(&branches, &group->growth);
        for (guint at = 0; at < containers->len; at++) {
            uint32_t container = g_array_index(containers, uint32_t, at);
            if (are_first || is_second_keeper(&branches, container, &group->growth))
                consider(search, &branches, container, group, new_keepers);
        }
        group->is_searched |= !graph->is_cut_short && !memory_has_expired(search->job->memory);
    }
    share_out(&branches, new_keepers);
    branches_free(&branches);
    return g_hash_table_size(new_keepers);
}

static bool is_explained(const struct search *search, const struct group *group)
{
    double held = 0;
    for (guint i = 0; i < search->answer.keepers->len; i++)
        held += amount_held(search->answer.keepers->pdata[i], (uint32_t)group->origin);
    return held >= MOST * group->growth.amount;
}

static struct heap_unkept reason_for(const struct search *search, struct graph *graph,
                                     const struct group *group, struct garbage **garbage)
{
    const struct job *job = search->job;
    struct heap_unkept unkept = {MLEAK_UNKEPT_WEAK_EVIDENCE,
                                 g_ptr_array_new(),
                                 {(uint32_t)group->origin, .amount = group->growth.amount}};
    bool is_reached = search->reached[group->origin] >= MOST * group->growth.amount;
    if (!graph || !group->is_searched ||
        (!is_reached && (graph->is_cut_short || job->malloc_is_too_large || job_is_out_of_time(job)))) {
        unkept.reason = MLEAK_UNKEPT_TOO_LARGE;
    } else if (is_reached) {
        bool is_clear = !group->has_doubtful_keeper && group->seeds->len >= SEEDS_TO_SCATTER;
        unkept.reason = is_clear ? MLEAK_UNKEPT_SCATTERED : MLEAK_UNKEPT_WEAK_EVIDENCE;
    } else if (!graph->is_whole) {
        unkept.reason = MLEAK_UNKEPT_WEAK_EVIDENCE;
    } else if (group->growth.kind != HANDLE_ADDRESS && job->facts.interpreter) {
        unkept.reason = MLEAK_UNKEPT_UNREFERENCED;
    } else if (!blocks_know_malloc(job->blocks)) {
        unkept.reason = MLEAK_UNKEPT_ALLOCATOR;
    } else if (job->facts.interpreter && job->facts.objects_are_in_blocks) {
        *garbage = *garbage ? *garbage : garbage_find(graph);
        garbage_explain(*garbage, group->seeds, search->answer.strings, &unkept);
    }
    return unkept;
}

/* With no graph, the reason is the budget. */
static void explain_the_rest(struct search *search, struct graph *graph)
{
    struct garbage *garbage = NULL;
    for (guint i = 0; i < search->groups->len; i++) {
        struct group *group = &g_array_index(search->groups, struct group, i);
        if (group->growth.is_urgent && !group->has_reason && !is_explained(search, group)) {
            group->has_reason = true;
            struct heap_unkept unkept = reason_for(search, graph, group, &garbage);
            g_array_append_val(search->answer.unkept, unkept);
        }
    }
    g_clear_pointer(&garbage, garbage_free);
}

struct heap_answer search_for_keepers(struct job *job)
{
    g_autoptr(GArray) groups = group_seeds(job);
    g_autofree double *reached = g_new(double, job->origin_count);
    struct search search = {job, heap_answer_new(), groups, reached};
    struct graph *graph = walk_everything(job);
    for (size_t i = 0; i < job->origin_count; i++)
        reached[i] = MIN(graph->reached[i], job->origins[i].amount);
    bool found = add_keepers(&search, graph, true);
    explain_the_rest(&search, graph);
    graph_free(graph);
    /* Mending one of two keepers of the same blocks would free nothing. */
    for (int walks = 1; found && walks < MOST_WALKS && !job_is_over_budget(job, 0); walks++) {
        g_autoptr(GHashTable) known = places_of(search.answer.keepers, NULL);
        graph = walk_from_users_code(job, known);
        found = add_keepers(&search, graph, false);
        graph_free(graph);
    }
    if (!settle_rivals(job, search.answer.keepers, reached))
        explain_the_rest(&search, NULL);
    return search.answer;
}
