/* Tells whether a finding's growth was allocated in the way that a mechanism has it. */
#ifndef MLEAK_ANALYSIS_ORIGINS_H
#define MLEAK_ANALYSIS_ORIGINS_H

#include "reports/analysis/judge.h"
#include "reports/model/mechanisms.h"

struct origins {
    GArray *gains;     /* of each site that took part */
    double gain;       /* of them all */
    size_t start, end; /* on the axis of work */
    bool by_count;
};

/* The caller frees the gains. */
struct origins find_origins(const struct judge *judge, const struct finding *finding, GPtrArray *sites);

/* For a row that has `allocated_in`. */
bool origins_fit(const struct judge *judge, const struct origins *origins, const struct mechanism *row);

#endif
