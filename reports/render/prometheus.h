/* What is known of a run, or of a folder of them, as metrics. The caller frees each result. */
#ifndef MLEAK_RENDER_PROMETHEUS_H
#define MLEAK_RENDER_PROMETHEUS_H

#include "reports/model/report.h"
#include "reports/model/run_state.h"
#include "reports/render/metrics.h"

/* It shows WITH_FORECAST and WITH_TIMELINES, and does not borrow from the report. */
struct metrics *run_metrics(const struct report *report, const char *run);

/* Only a verdict: "unreadable", or else "inconclusive". */
struct metrics *unjudged_metrics(const char *run, bool is_unreadable);

struct folder_summary {
    bool is_readable;
    unsigned runs[RUN_STATE_COUNT];
    unsigned omitted, deferred;
};

struct metrics *folder_metrics(const struct folder_summary *folder);

#endif
