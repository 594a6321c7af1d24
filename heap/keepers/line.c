#include "heap/keepers/line.h"

#include "cpython/references.h"

/* A store is enlarged at least each time that its items grow fourfold. One that has not changed since the
 * first eighth of the growth was only filled, or is the frame around what grows. */
static const float OLDEST_STORE = 1.0f / 8;

/* Further down a chain, the heaviest child may be an item. */
static const float LIGHTEST_LINK = 1.0f / 3;

enum { MOST_VOTERS = 1 << 14, DEEPEST_STORE = 3 };

struct ballot {
    struct job *job;
    const struct origin *growth;
    GHashTable *votes; /* by origin */
    int64_t leader;
    guint most;
};

static void vote(struct ballot *ballot, uintptr_t block)
{
    const struct job *job = ballot->job;
    const struct seed *seed = job_seed(job, HANDLE_ADDRESS, block), *latest = seed;
    if (!seed)
        return;
    while (++seed < job->seeds + job->address_seed_count && seed->handle == latest->handle)
        latest = job->origins[seed->origin].changed > job->origins[latest->origin].changed ? seed : latest;
    const struct origin *growth = ballot->growth;
    if (job->origins[latest->origin].changed <
        growth->began + OLDEST_STORE * (growth->changed - growth->began))
        return;
    void *key = GUINT_TO_POINTER(latest->origin);
    guint votes = GPOINTER_TO_UINT(g_hash_table_lookup(ballot->votes, key)) + latest->weight;
    g_hash_table_insert(ballot->votes, key, GUINT_TO_POINTER(votes));
    if (votes > ballot->most) {
        ballot->most = votes;
        ballot->leader = latest->origin;
    }
}

static bool vote_if_store(const struct cpython_reference *reference, void *ballot)
{
    if (reference->via == CPYTHON_VIA_STORE)
        vote(ballot, reference->target);
    return true;
}

static void vote_by_store(struct ballot *ballot, const struct branches *branches, uint32_t container)
{
    const struct node *node = branch_node(branches, container);
    const struct cpython_type *type = branch_type(branches, container);
    /* A tuple or a string grows by being made anew. */
    if (!type || type->kind == CPYTHON_TUPLE || type->kind == CPYTHON_LEAF)
        vote(ballot, node->address);
    else
        cpython_visit_references(&ballot->job->python, node->address, type, UINT16_MAX, vote_if_store,
                                 ballot);
}

/* A dict with a list for each of a few keys does not grow itself. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static void vote_by_inner_stores(struct ballot *ballot, const struct branches *branches, uint32_t container,
                                 int depth)
{
    FOR_EACH_CHILD(child, branches, container)
    {
        const struct cpython_type *type = branch_type(branches, child);
        if (!type || branch_at(branches, child)->seeds < 2)
            continue;
        /* What is beneath a sequence is an item, however short the sequence is. */
        if (depth > 1 && type->kind != CPYTHON_LIST && type->kind != CPYTHON_DEQUE &&
            type->kind != CPYTHON_SET)
            vote_by_inner_stores(ballot, branches, child, depth - 1);
        else if (depth == 1 && type->kind != CPYTHON_TUPLE)
            vote_by_store(ballot, branches, child);
    }
}

static void vote_by_links(struct ballot *ballot, const struct branches *branches, uint32_t first)
{
    float lightest = LIGHTEST_LINK * branch_at(branches, first)->amount;
    for (uint32_t link = first; link && branch_at(branches, link)->amount > lightest;
         link = branch_at(branches, link)->heaviest)
        vote(ballot, branch_node(branches, link)->address);
    /* A tree has few nodes that heavy, but its nodes point straight at each other. */
    g_autoptr(GArray) tree = g_array_new(FALSE, FALSE, sizeof first);
    g_array_append_val(tree, first);
    for (guint i = 0; i < MIN(tree->len, MOST_VOTERS); i++) {
        FOR_EACH_CHILD(child, branches, g_array_index(tree, uint32_t, i))
        {
            if (branch_node(branches, child)->shape == branch_node(branches, first)->shape) {
                vote(ballot, branch_node(branches, child)->address);
                g_array_append_val(tree, child);
            }
        }
    }
}

/* For a container whose own store has not been seen to change. A dict's would have been, but a short list or
 * deque may only have begun to grow. */
static bool grows_within(const struct branches *branches, uint32_t container)
{
    const struct branch *branch = branch_at(branches, container);
    const struct cpython_type *type = branch_type(branches, container);
    double items = branch->amount / MAX(branch_at(branches, branch->heaviest)->amount, 1);
    return (type && type->kind == CPYTHON_DICT) || items * items < branch->seeds;
}

void find_line(const struct branches *branches, uint32_t container, const struct origin *growth,
               struct heap_keeper *keeper)
{
    struct job *job = branches->graph->job;
    g_autoptr(GHashTable) votes = g_hash_table_new(NULL, NULL);
    struct ballot ballot = {job, growth, votes, NO_ORIGIN, 0};
    struct block link;
    if (branch_links(branches, container)) {
        vote_by_links(&ballot, branches, container);
        if (!ballot.most && blocks_find(job->blocks, branch_node(branches, container)->address, &link))
            keeper->link_size = link.size;
    } else {
        vote_by_store(&ballot, branches, container);
        for (int depth = 1; !ballot.most && depth <= DEEPEST_STORE && grows_within(branches, container);
             depth++)
            vote_by_inner_stores(&ballot, branches, container, depth);
    }
    keeper->line = ballot.leader;
}
