/* What the shim's rests mean for a verdict. */
#ifndef MLEAK_ANALYSIS_RESTS_H
#define MLEAK_ANALYSIS_RESTS_H

#include "reports/analysis/lasting.h"

/* A buffer that is emptied now and then shows no teeth during a rest, so its first after one looks like new
 * growth. The process's total tells them apart: it has been as high before. */
bool only_came_into_view(const struct judge *judge, GPtrArray *sites, const struct curve *by_epoch,
                         const struct lasting_growth *found);

#endif
