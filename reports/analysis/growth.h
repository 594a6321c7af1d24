/* The test for growth. docs/judging.md explains each condition. */
#ifndef MLEAK_ANALYSIS_GROWTH_H
#define MLEAK_ANALYSIS_GROWTH_H

#include "capture/codes.h"
#include "reports/analysis/rules.h"

#include <stdbool.h>
#include <stddef.h>

enum { MOST_POINTS = MLEAK_EPOCHS + 1, FEW_POINTS = 2 * MANY_RISES };

/* How much was held at each point of an axis. */
struct curve {
    double value[MOST_POINTS], variance[MOST_POINTS];
};

struct growth {
    size_t first, last; /* the points between which it grew */
    double base, gain;  /* what survived from before, and what was added */
    double slope;       /* per unit of the axis */
};

struct growth_test {
    const double *x; /* does not decrease */
    size_t count;
    double floor;
    unsigned rises;          /* that it takes */
    unsigned unbroken_rises; /* that will do if there is one at every point from the second; 0 if none will */
    bool is_exact;           /* neither the axis nor the curve depends on the machine's speed */
    bool falls_unseen;       /* between its points, late on */
    bool ends_with_loop;     /* so that a teardown can be in its last two points alone */
};

/* Whether the curve kept adding what survived, up to about its end. */
bool find_growth(const struct curve *curve, const struct growth_test *test, struct growth *growth);

/* The point at which a load or a warm-up on the same line had ended, or 0 if there was none. */
size_t end_of_warm_up(const struct curve *curve, const double *x, const struct growth *growth);

#endif
