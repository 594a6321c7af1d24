#ifndef MLEAK_ANALYSIS_COMPARE_H
#define MLEAK_ANALYSIS_COMPARE_H

#include "reports/model/comparison.h"

/* Fills in the lists of a comparison whose reports are set. */
void compare_reports(struct comparison *comparison);
void comparison_clear(struct comparison *comparison);

/* Of struct peak_pair. The caller frees the array. */
GPtrArray *pair_peaks(const struct report *first, const struct report *second);

#endif
