/* Allocations that were refused, and driver calls that failed. They never change the verdict. */
#ifndef MLEAK_ANALYSIS_FAILURES_H
#define MLEAK_ANALYSIS_FAILURES_H

#include "reports/symbols/symbols.h"

/* With `only_notable`, leaves out those that the program got over, which saves reading symbols for them. */
void list_failures(const struct image *image, struct symbols *symbols, bool only_notable,
                   struct report *report);

#endif
