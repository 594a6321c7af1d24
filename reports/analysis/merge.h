#ifndef MLEAK_ANALYSIS_MERGE_H
#define MLEAK_ANALYSIS_MERGE_H

#include "reports/model/report.h"

/* Moves the findings into the report, worst first, joining those that are one leak: the same line in many
 * processes, or one native function under many lines. `findings` must not own them. `baseline` holds the
 * ids of those that are known, and may be NULL. */
void merge_findings(GPtrArray *findings, GPtrArray *baseline, struct report *report);

#endif
