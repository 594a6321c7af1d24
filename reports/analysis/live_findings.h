/* Turns what was seen of each process into an inspection's findings and verdict. */
#ifndef MLEAK_ANALYSIS_LIVE_FINDINGS_H
#define MLEAK_ANALYSIS_LIVE_FINDINGS_H

#include "reports/analysis/live_series.h"
#include "reports/model/inspection.h"

/* The series has at least one snapshot. Nothing of it is borrowed. */
void conclude_process(struct inspection *inspection, struct inspected_process *process,
                      const struct live_series *series, const struct own_packages *own);

/* Makes one finding of a keeper that grows in several processes, sorts them, and gives the verdict. */
void conclude_inspection(struct inspection *inspection);

#endif
