#include "heap/keepers/doubts.h"

#include "heap/graph/walk.h"

enum { FIRST_LINKS = 8 };

/* Registries that know of every object or block of a kind, and keep none. Each row has patterns for one step.
 */
static const struct {
    const char *scope, *name, *type;
} onlookers[] = {{"threading", "_active", "*"},       {"*", "pybind11::*", "*"},
                 {"*", "__pybind11_internals*", "*"}, {"*", "nanobind::*", "*"},
                 {"*", "*", "*::*BFCAllocator"},      {"*", "*", "onnxruntime::*Arena"}};

static bool fits(const char *pattern, const char *text)
{
    return g_pattern_match_simple(pattern, text ? text : "");
}

static bool is_onlooker(const struct heap_keeper *keeper)
{
    for (guint i = 0; i < keeper->path->len; i++) {
        const struct heap_step *step = &g_array_index(keeper->path, struct heap_step, i);
        for (size_t row = 0; row < G_N_ELEMENTS(onlookers); row++)
            if (fits(onlookers[row].scope, step->scope) && fits(onlookers[row].name, step->name) &&
                fits(onlookers[row].type, step->type))
                return true;
    }
    return false;
}

/* Beneath the container, many pointers agree. Above it, and along the first links of a chain, everything
 * hangs on each single one. */
static bool may_be_stale(const struct branches *branches, uint32_t container, bool has_line)
{
    bool interpreter = branches->graph->job->facts.python_code;
    uint32_t lowest = container;
    for (size_t links = MIN(branch_links(branches, container), FIRST_LINKS); links > 1; links--)
        lowest = branch_at(branches, lowest)->heaviest;
    for (uint32_t at = lowest; at; at = branch_at(branches, at)->parent) {
        const struct node *node = branch_node(branches, at);
        /* Python's own stacks and statics are full of pointers that it has done with. */
        if (node->evidence == EVIDENCE_INTERIOR || (node->is_interpreters && !has_line) ||
            (node->kind == NODE_STACK && interpreter))
            return true;
    }
    return false;
}

/* What a walk has not come to may keep the same blocks and more, as a log does beside a window on it. The
 * head of a chain keeps the rest too. */
static bool may_hide_another(const struct branches *branches, uint32_t container, const struct origin *growth,
                             const struct heap_keeper *keeper)
{
    return branches->graph->is_cut_short && !branch_links(branches, container) &&
           (keeper->bound >= 0 || !is_nearly_all(growth, branch_at(branches, container)->amount));
}

bool is_doubtful(const struct branches *branches, uint32_t container, const struct origin *growth,
                 const struct heap_keeper *keeper)
{
    return may_be_stale(branches, container, keeper->line != NO_ORIGIN) || is_onlooker(keeper) ||
           may_hide_another(branches, container, growth, keeper) ||
           memory_has_expired(branches->graph->job->memory);
}

bool is_second_keeper(const struct branches *branches, uint32_t container, const struct origin *growth)
{
    for (uint32_t at = container; at; at = branch_at(branches, at)->parent)
        if (branch_node(branches, at)->evidence != EVIDENCE_REFERENCE)
            return false;
    return branch_at(branches, container)->amount >= growth->amount / 2;
}
