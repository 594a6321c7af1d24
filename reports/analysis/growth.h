/* The test for growth. docs/judging.md explains each condition. */
#ifndef MLEAK_ANALYSIS_GROWTH_H
#define MLEAK_ANALYSIS_GROWTH_H

#include "capture/codes.h"

#include <stdbool.h>
#include <stddef.h>

enum { MOST_POINTS = MLEAK_EPOCHS + 1, MANY_MOMENTS = 6 };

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
    double instant; /* a length of the axis that is too short to be work of its own */
    unsigned moments;
};

/* Whether the curve kept adding what survived, up to about its end. */
bool find_growth(const struct curve *curve, const struct growth_test *test, struct growth *growth);

/* The point at which a load or a warm-up on the same line had ended, or 0 if there was none. */
size_t end_of_warm_up(const struct curve *curve, const double *x, const struct growth *growth);

#endif
