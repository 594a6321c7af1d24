#ifndef MLEAK_ANALYSIS_MERGE_H
#define MLEAK_ANALYSIS_MERGE_H

#include "reports/gate/suppressions.h"

/* Moves the findings into the report, worst first, joining those that are one leak: the same line in many
 * processes, or one native function under many lines. `findings` must not own them. `baseline` holds the
 * ids of those that are known, and may be NULL, as may `suppressions`. */
void merge_findings(GPtrArray *findings, struct suppressions *suppressions, GPtrArray *baseline,
                    struct report *report);

#endif
