#include "heap/keepers/containers.h"

static const float LEAST_SHARE = 0.1f, MOST_OF_IT = 0.75f;

enum {
    FEWEST_SEEDS = 3, /* one or two may be the latest items, in a variable of their own */
    FEW_ITEMS = 8,
    DEEPEST = 64
};

struct descent {
    const struct branches *branches;
    const struct origin *growth;
    uint32_t fewest_seeds;
    GArray *containers;
};

static bool is_substantial(const struct descent *descent, uint32_t number)
{
    const struct branch *branch = branch_at(descent->branches, number);
    return number && branch->seeds >= descent->fewest_seeds &&
           branch->amount >= LEAST_SHARE * descent->growth->amount &&
           branch_node(descent->branches, number)->kind <= NODE_NATIVE;
}

/* Whether its children are parts with names, each of which may be a keeper, and not items. */
static bool has_parts(const struct descent *descent, uint32_t number)
{
    const struct branches *branches = descent->branches;
    const struct node *node = branch_node(branches, number);
    const struct cpython_type *type = branch_type(branches, number);
    if (!type)
        return node->kind == NODE_ROOT || node->kind == NODE_FRAME;
    return cpython_item_count(&branches->graph->job->python, node->address, type) < 0;
}

static bool has_it_in_one_child(const struct descent *descent, uint32_t number)
{
    const struct branches *branches = descent->branches;
    const struct branch *branch = branch_at(branches, number),
                        *heaviest = branch_at(branches, branch->heaviest);
    const struct cpython_type *type = branch_type(branches, number);
    /* A few samples may well fall in one item of many. */
    bool may_be_chance = type && heaviest->seeds < FEW_ITEMS && descent->fewest_seeds > 1 &&
                         cpython_item_count(&branches->graph->job->python,
                                            branch_node(branches, number)->address, type) > FEW_ITEMS;
    return is_substantial(descent, branch->heaviest) && heaviest->amount >= MOST_OF_IT * branch->amount &&
           !may_be_chance;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static void descend(const struct descent *descent, uint32_t number, int depth)
{
    const struct branches *branches = descent->branches;
    bool goes_deeper = false;
    if (depth == DEEPEST)
        return;
    if (!branch_links(branches, number)) {
        bool is_one_of_several = has_parts(descent, number);
        FOR_EACH_CHILD(child, branches, number)
        {
            if (is_one_of_several ? is_substantial(descent, child)
                                  : child == branch_at(branches, number)->heaviest &&
                                        has_it_in_one_child(descent, number)) {
                descend(descent, child, depth + 1);
                goes_deeper = true;
            }
        }
    }
    if (!goes_deeper && number)
        g_array_append_val(descent->containers, number);
}

GArray *find_containers(const struct branches *branches, const struct origin *growth)
{
    /* A buffer that grows is a single block. */
    struct descent descent = {branches, growth, growth->count < FEWEST_SEEDS ? 1 : FEWEST_SEEDS,
                              g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    descend(&descent, 0, 0);
    return descent.containers;
}
