/* The part of a graph that leads to some seeds, with how much of them lies beneath each node. */
#ifndef MLEAK_HEAP_KEEPERS_BRANCHES_H
#define MLEAK_HEAP_KEEPERS_BRANCHES_H

#include "heap/graph/graph.h"

/* Links are numbers of branches. Number 0 is the root, and so stands for none. */
struct branch {
    uint32_t node, parent, first_child, next_sibling, heaviest;
    uint32_t seeds;
    float amount;
};

struct branches {
    struct graph *graph;
    GArray *all;
    uint32_t *of_node;
};

struct branches branches_new(struct graph *graph);
void branches_free(struct branches *branches);

/* Replaces them by those that lead to these seeds, which are numbers in the job's array. */
void branches_grow(struct branches *branches, const GArray *seeds);

static inline const struct branch *branch_at(const struct branches *branches, uint32_t number)
{
    return &g_array_index(branches->all, struct branch, number);
}

static inline const struct node *branch_node(const struct branches *branches, uint32_t number)
{
    return graph_node(branches->graph, branch_at(branches, number)->node);
}

/* NULL if it is no Python object. */
const struct cpython_type *branch_type(const struct branches *branches, uint32_t number);

/* How many more of its shape follow closely on one another, down the heaviest children, if they are the links
 * of a chain or the nodes of a tree. Otherwise 0. */
size_t branch_links(const struct branches *branches, uint32_t number);

#define FOR_EACH_CHILD(child, branches, parent)                            \
    for (uint32_t child = branch_at(branches, parent)->first_child; child; \
         child = branch_at(branches, child)->next_sibling)

#endif
