#ifndef MLEAK_ANALYSIS_ONE_BUG_H
#define MLEAK_ANALYSIS_ONE_BUG_H

#include "reports/model/report.h"

/* Joins those of a report's findings that share a keeper or a keeping line, and settles their causes. */
void merge_by_keepers(GPtrArray *findings);

#endif
