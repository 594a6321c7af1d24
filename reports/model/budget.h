#ifndef MLEAK_MODEL_BUDGET_H
#define MLEAK_MODEL_BUDGET_H

#include <stdbool.h>

/* X(id, JSON name) */
#define BUDGETS(X)                            \
    X(GROWTH, "growth")                       \
    X(GROWTH_PER_STEP, "growth_per_step")     \
    X(GROWTH_PER_SECOND, "growth_per_second") \
    X(PEAK, "peak")                           \
    X(GPU_PEAK, "gpu_peak")

enum budget_kind {
#define X(id, name) BUDGET_##id,
    BUDGETS(X)
#undef X
        BUDGET_COUNT
};

struct budget {
    double limit; /* 0 if none was given */
    double used;
};

static inline bool is_exceeded(const struct budget *budget)
{
    return budget->limit && budget->used > budget->limit;
}

static inline const char *budget_name(enum budget_kind kind)
{
#define X(id, name) name,
    static const char *const names[] = {BUDGETS(X)};
#undef X
    return names[kind];
}

#endif
