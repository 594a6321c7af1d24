/* Decides which of the programs that were not traced could hide the job's leak. */
#ifndef MLEAK_ANALYSIS_UNTRACED_H
#define MLEAK_ANALYSIS_UNTRACED_H

#include "reports/model/report.h"

/* Each becomes a loss, a note if its name is in `allowed` (which may be NULL), or one of the small ones. */
void note_untraced(struct report *report, GPtrArray *judged, char **allowed);

#endif
