/* What was not seen of the traced processes. Each function adds to the report's losses, or where that cannot
 * hide much, to its notes. */
#ifndef MLEAK_ANALYSIS_GAPS_H
#define MLEAK_ANALYSIS_GAPS_H

#include "reports/analysis/judge.h"

/* These two follow an image's findings. */
void note_missed_search(const struct judge *judge, struct report *report);
void note_hidden_pools(const struct judge *judge, struct report *report);

/* Follows the budgets, which may excuse a finding. */
void note_gaps(struct report *report, GPtrArray *judged);

#endif
