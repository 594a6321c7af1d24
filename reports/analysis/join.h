/* Makes one finding of two. */
#ifndef MLEAK_ANALYSIS_JOIN_H
#define MLEAK_ANALYSIS_JOIN_H

#include "reports/model/report.h"

/* Leaks first, and then the worst. For g_ptr_array_sort. */
int compare_severity(gconstpointer first, gconstpointer second);

/* Adds the rest of the findings, which are of its resource, to the first. They are freed and taken out of the
 * array. Findings of the same line must not have their ids yet, and others must. */
void join_findings(GPtrArray *group);

/* Gives `worse` the ids and the keepers of a finding of another resource, which it then owns. */
void join_other_resource(struct finding *worse, struct finding *other);

#endif
