/* What processes hold, as information. It never changes the verdict. */
#ifndef MLEAK_ANALYSIS_HOLDINGS_H
#define MLEAK_ANALYSIS_HOLDINGS_H

#include "reports/analysis/judge.h"

/* Offers the image's lines that are not blamed for anything; the report keeps the largest few of the run. */
void add_holders(struct judge *judge, struct report *report);

void list_unreleased(struct symbols *symbols, struct report *report);

/* Adds a copy with an empty stack. */
struct holding *add_holding(GPtrArray *holdings, struct holding holding);
void keep_largest(GPtrArray *holdings, guint count);

#endif
