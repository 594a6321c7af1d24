/* Arrays that show a part of a larger one, and keep all of it: those of NumPy, PyTorch and Arrow. */
#ifndef MLEAK_HEAP_GRAPH_VIEWS_H
#define MLEAK_HEAP_GRAPH_VIEWS_H

#include "heap/graph/graph.h"

struct view {
    uintptr_t base; /* equal for all views of the same memory; 0 if this is no view, or cannot be read */
    double bytes;   /* of the base */
    double part;    /* of those, that it shows. It may be all */
};

struct view view_at(struct job *job, const struct node *node);

#endif
