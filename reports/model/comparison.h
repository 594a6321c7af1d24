/* Two reports side by side. Every pair holds the first run's, then the second's. It borrows from both. */
#ifndef MLEAK_MODEL_COMPARISON_H
#define MLEAK_MODEL_COMPARISON_H

#include "reports/model/report.h"

struct finding_pair {
    const struct finding *in[2]; /* one may be NULL */
};

struct line_pair {
    const struct peak_line *in[2]; /* one may be NULL */
};

/* The highest of each run in one place. */
struct peak_pair {
    const struct peak *in[2]; /* one may be NULL */
    bool differs;             /* by more than two runs of one job do */
    GArray *lines;            /* of struct line_pair: those by which they do, most first */
};

struct setting_pair {
    char *name;
    bool is_variable;
    char *in[2]; /* NULL where it is not set */
};

struct library_pair {
    char *name;
    bool suspect; /* it is on the stack of something that grows in one run only */
    const struct library *in[2];
};

struct comparison {
    const struct report *reports[2];
    const char *paths[2];
    GPtrArray *findings, *accumulations; /* of struct finding_pair */
    GPtrArray *peaks;                    /* of struct peak_pair */
    GPtrArray *settings, *libraries;     /* only those that differ; suspects first */
};

#endif
