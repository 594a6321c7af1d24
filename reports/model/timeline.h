/* Memory over time, for charts. */
#ifndef MLEAK_MODEL_TIMELINE_H
#define MLEAK_MODEL_TIMELINE_H

#include "reports/model/run.h"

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

#endif
