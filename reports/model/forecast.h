/* Where a running job is heading. */
#ifndef MLEAK_MODEL_FORECAST_H
#define MLEAK_MODEL_FORECAST_H

#include "reports/model/names.h"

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
