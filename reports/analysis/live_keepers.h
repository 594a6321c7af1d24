/* A suspect as the reports know a keeper. */
#ifndef MLEAK_ANALYSIS_LIVE_KEEPERS_H
#define MLEAK_ANALYSIS_LIVE_KEEPERS_H

#include "heap/live/suspects.h"
#include "reports/model/inspection.h"

/* What it points to is the inspection's. */
struct keeper *keeper_of_suspect(struct inspection *inspection, const struct suspect *suspect);

/* With no shim, no line was seen to add to a keeper. This searches the text of the user's `files` for some.
 */
void find_likely_lines(struct inspection *inspection, struct live_finding *live, struct names *sources,
                       const GPtrArray *files);

#endif
