/* One call of a compiler grows on every line that it traces, and one pool has both threads and pipes. Such
 * findings are one bug, though no keeper may show it. */
#ifndef MLEAK_ANALYSIS_SAME_CAUSE_H
#define MLEAK_ANALYSIS_SAME_CAUSE_H

#include "reports/model/report.h"

/* Strings, of which findings share one if they are one bug. `findings` has the worst first. The caller frees
 * the array. */
GPtrArray *signs_of_cause(GPtrArray *findings, guint index);

#endif
