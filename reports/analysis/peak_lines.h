/* Which lines made a peak: those that held more then than they usually do. */
#ifndef MLEAK_ANALYSIS_PEAK_LINES_H
#define MLEAK_ANALYSIS_PEAK_LINES_H

#include "reports/analysis/usual.h"

/* What the sites held at a peak. */
struct moment_held {
    double (*bytes_of)(const struct site *);
    const struct site *latest;  /* to acquire memory by then, or NULL */
    const struct site *filling; /* whose mapping may have been filled since it was last measured, or NULL */
    double filled;              /* by at most so much */
    bool has_passed;            /* most of the rise was given back before the work ended */
};

/* Fills in the peak's lines and what goes with them. `rise` is its height above the usual level. Returns the
 * part of that which no finding accounts for. */
double find_peak_lines(const struct judge *judge, const struct routine *routine,
                       const struct moment_held *held, double rise, struct peak *peak);

#endif
