/* The parts of a job that a scheduler or a cluster ran out of sight. They are no children of the job, so no
 * record of a start shows that they are missing. */
#ifndef MLEAK_ANALYSIS_CLUSTERS_H
#define MLEAK_ANALYSIS_CLUSTERS_H

#include "reports/model/report.h"

/* Adds to the report's losses. The roles must have been assigned. */
void note_cluster_gaps(struct report *report);

#endif
