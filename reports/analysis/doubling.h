/* A buffer or an arena that doubles may not have done so for half the run. That it is still being filled
 * shows in resident memory, which goes on growing by about its size with no other site to account for it. */
#ifndef MLEAK_ANALYSIS_DOUBLING_H
#define MLEAK_ANALYSIS_DOUBLING_H

#include "reports/analysis/lasting.h"

/* `site` is the group's largest, and `total` is of the whole resource. What is found is of resident memory.
 */
bool grows_by_doubling(const struct judge *judge, const struct site *site, const struct curves *group,
                       const struct curves *total, struct lasting_growth *found);

#endif
