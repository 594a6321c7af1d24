/* The parts of a report that are shown and not judged. Each is added one judged image at a time, and only for
 * the formats that show it. */
#ifndef MLEAK_ANALYSIS_EXTRAS_H
#define MLEAK_ANALYSIS_EXTRAS_H

#include "reports/analysis/judge.h"

/* Finds a call by its caller and location, while the tree is being built. */
GHashTable *call_index_new(void);
void add_calls(const struct judge *judge, GHashTable *index, struct report *report);

void add_phases(const struct judge *judge, struct report *report);
void add_timelines(const struct judge *judge, struct report *report);

/* `index` maps names to what has been added so far, and starts empty. It frees its keys. */
void add_forecast(const struct judge *judge, GHashTable *index, struct report *report);
void finish_forecast(struct report *report);

#endif
