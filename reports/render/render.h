/* The report's formats. A new one is a function and a row in the table. */
#ifndef MLEAK_RENDER_RENDER_H
#define MLEAK_RENDER_RENDER_H

#include "reports/model/comparison.h"
#include "reports/model/gpu_history.h"

struct render_settings {
    bool colour;
    bool all;                        /* leave out nothing of a comparison */
    const char *workspace;           /* the folder that paths are given from, where a format wants that */
    enum measure measure;            /* what folded stacks weigh, and what the text adds */
    bool has_measure;                /* it was asked for */
    const struct resource *resource; /* the only one in a profile, or NULL */
    const struct gpu_history *gpu;   /* of one process, for the formats that heed that; or NULL */
};

typedef void renderer(const struct report *report, const struct render_settings *settings, GString *out);

enum { HEEDS_MEASURE = 1, HEEDS_RESOURCE = 2, HEEDS_PROCESS = 4 };

/* X(id, name, the extras that it shows, the settings that it heeds) */
#define FORMATS(X)                                                               \
    X(text, "text", 0, HEEDS_MEASURE)                                            \
    X(json, "json", WITH_FAILURES | WITH_PEAKS, 0)                               \
    X(html, "html", WITH_FAILURES | WITH_CALLS | WITH_TIMELINES | WITH_PEAKS, 0) \
    X(junit, "junit", 0, 0)                                                      \
    X(sarif, "sarif", 0, 0)                                                      \
    X(markdown, "markdown", 0, 0)                                                \
    X(pprof, "pprof", WITH_CALLS, HEEDS_RESOURCE)                                \
    X(folded, "folded", WITH_CALLS, HEEDS_MEASURE | HEEDS_RESOURCE)              \
    X(torch_snapshot, "torch-snapshot", 0, HEEDS_PROCESS)                        \
    X(prometheus, "prometheus", WITH_FORECAST | WITH_TIMELINES, 0)               \
    X(suppressions, "suppressions", 0, 0)                                        \
    X(baseline, "baseline", 0, 0)

#define X(id, ...) renderer render_##id;
FORMATS(X)
#undef X

/* Slower than this, a total is only drifting. */
enum { STEADY_BYTES_PER_SECOND = 64 };

/* One screen of `mleak watch`. It shows WITH_FORECAST. */
renderer render_forecast;

typedef void comparison_renderer(const struct comparison *comparison, const struct render_settings *settings,
                                 GString *out);
comparison_renderer render_comparison_text, render_comparison_json;

#endif
