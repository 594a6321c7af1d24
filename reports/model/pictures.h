/* The parts of a report that are drawn and not judged. Each is worked out only for the formats that show it.
 */
#ifndef MLEAK_MODEL_PICTURES_H
#define MLEAK_MODEL_PICTURES_H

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

enum { TIMELINE_POINTS = MLEAK_EPOCHS + 1 };

/* What memory is used for. */
enum category {
    CATEGORY_LEAKS,
    CATEGORY_LIVE,
    CATEGORY_RETAINED,
    CATEGORY_MAPPED,
    CATEGORY_COPIED,
    CATEGORY_SHARED,
    CATEGORY_FILES,
    CATEGORY_TRACKER,
    CATEGORY_OTHER,
    CATEGORY_COUNT
};

/* A process's resident memory, or what it has on one device. The categories add up to the whole. */
struct timeline {
    const struct process *process;
    int device; /* or -1 for the host */
    bool in_steps;
    size_t count;
    double x[TIMELINE_POINTS]; /* steps, or seconds since the process started */
    float bytes[CATEGORY_COUNT][TIMELINE_POINTS];
};

/* The memory of one host or one of its devices, over all of the job's processes there. */
struct gauge {
    const char *host;
    int device;                     /* or -1 */
    double used, per_second, limit; /* the limit is 0 if unknown */
};

/* A line that has been growing lately, whether or not that amounts to a leak. */
struct trend {
    enum mleak_resource resource;
    const struct location *line;
    double amount, per_second;
};

#endif
