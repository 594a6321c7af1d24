#ifndef MLEAK_ANALYSIS_COMPARE_H
#define MLEAK_ANALYSIS_COMPARE_H

#include "reports/model/comparison.h"

/* Fills in the lists of a comparison whose reports are set. */
void compare_reports(struct comparison *comparison);
void comparison_clear(struct comparison *comparison);

#endif
