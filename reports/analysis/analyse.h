#ifndef MLEAK_ANALYSIS_ANALYSE_H
#define MLEAK_ANALYSIS_ANALYSE_H

#include "reports/gate/suppressions.h"
#include "reports/symbols/symbols.h"

struct analysis_settings {
    uint64_t floor_bytes, floor_count; /* 0 for those that the run was recorded with */
    gboolean judge_helpers;
    gboolean list_unreleased;
    unsigned extras;                   /* without WITH_FAILURES, only the notable ones are listed */
    struct suppressions *suppressions; /* or NULL */
    GPtrArray *baseline;               /* of ids, or NULL */
    char **allowed_untraced;           /* programs' names or paths, or NULL */
    double budgets[BUDGET_COUNT];
};

/* The report must be freed before the run and the symbols. */
struct report *analyse(struct run *run, struct symbols *symbols, const struct analysis_settings *settings);

#endif
