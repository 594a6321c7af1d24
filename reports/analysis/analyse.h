#ifndef MLEAK_ANALYSIS_ANALYSE_H
#define MLEAK_ANALYSIS_ANALYSE_H

#include "reports/symbols/symbols.h"

struct analysis_settings {
    uint64_t floor_bytes, floor_count; /* 0 for those that the run was recorded with */
    gboolean judge_helpers;
    gboolean list_unreleased;
    bool only_notable; /* of the failures, which is all that a short text shows */
};

/* The report must be freed before the run and the symbols. */
struct report *analyse(struct run *run, struct symbols *symbols, const struct analysis_settings *settings);

#endif
