/* Finds each image's peaks, and judges which are worth telling. They never change the verdict. */
#ifndef MLEAK_ANALYSIS_PEAKS_H
#define MLEAK_ANALYSIS_PEAKS_H

#include "reports/analysis/judge.h"

/* `budgets` are the limits that were given. With `only_notable`, leaves out the others, which saves naming
 * their lines. */
void add_peaks(const struct judge *judge, const double *budgets, bool only_notable, struct report *report);

/* Those with the weightiest reason first, and then the highest. */
void sort_peaks(struct report *report);

#endif
