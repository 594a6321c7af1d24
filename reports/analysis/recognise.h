/* Looks findings and their keepers up in the table of mechanisms. */
#ifndef MLEAK_ANALYSIS_RECOGNISE_H
#define MLEAK_ANALYSIS_RECOGNISE_H

#include "reports/analysis/judge.h"

/* Gives the finding and its keepers their causes. `sites` are its own, or NULL if it is not of their growth.
 */
void recognise_cause(const struct judge *judge, struct finding *finding, GPtrArray *sites);

#endif
