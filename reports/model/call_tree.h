/* What flame graphs and profiles show. */
#ifndef MLEAK_MODEL_CALL_TREE_H
#define MLEAK_MODEL_CALL_TREE_H

#include "reports/model/names.h"

/* X(id, name). In bytes, or in handles for a resource that has no size. */
#define MEASURES(X)                                                \
    X(HELD, "held")     /* when the work ended */                  \
    X(GROWTH, "growth") /* what the leaks' stacks added or lost */ \
    X(PEAK, "peak")     /* when each process had most of the resource */

enum measure {
#define X(id, name) MEASURE_##id,
    MEASURES(X)
#undef X
        MEASURE_COUNT
};

/* A node of the call tree of all judged processes. Each resource has a root, which has no location. */
struct call {
    const struct call *caller;
    const struct location *location;
    enum mleak_resource resource;
    unsigned index;            /* in the report's list, where callers come first */
    double own[MEASURE_COUNT]; /* of the stacks that end here */
    double blocks;             /* behind own[MEASURE_HELD] */
};

#endif
