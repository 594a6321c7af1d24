/* Limits on growth and on peaks. `limits` has one for each enum budget_kind, and 0 for none. */
#ifndef MLEAK_GATE_BUDGETS_H
#define MLEAK_GATE_BUDGETS_H

#include "reports/model/report.h"

#define GROWTH_CHOICES "a size such as 1MiB, or a rate such as 4KiB/step, 1M/s, 10M/min or 1G/h"

bool parse_growth_budget(const char *text, double *limits);

/* A floor above the budget would hide growth that exceeds it. `judged` holds images. */
double floor_for_budgets(double floor, const double *limits, GPtrArray *judged);

/* Measures the run against the limits. If all its growth is within them, that growth is excused. */
void apply_budgets(const double *limits, GPtrArray *judged, struct report *report);

/* What --max-peak or --max-gpu-peak counts of an image. */
double budgeted_peak(const struct image *image, enum mleak_place place);

#endif
