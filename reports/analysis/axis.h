/* An image's history laid along its work: steps where they were marked, and otherwise working time. */
#ifndef MLEAK_ANALYSIS_AXIS_H
#define MLEAK_ANALYSIS_AXIS_H

#include "reports/analysis/growth.h"
#include "reports/model/report.h"

struct axis {
    const struct image *image;
    bool in_steps;
    size_t count, epochs;
    double x[MOST_POINTS];
    double seconds[MOST_POINTS];
    const struct memory *memory[MOST_POINTS];
    int point_of_epoch[MOST_POINTS]; /* -1 before the first step; the last "epoch" is the end of the work */
};

void axis_of_work(const struct image *image, struct axis *axis);

/* Returns false if there are too few steps, or too little of their history, to judge by. */
bool axis_of_steps(const struct image *image, struct axis *axis);

/* Whether an axis of steps has so few points that growth can be missed. */
bool steps_are_crowded(const struct axis *axis);

/* Whether nearly all of the work came after the last step. */
bool steps_ended_early(const struct image *image);

struct curves {
    struct curve bytes, count;
};

void add_site_curves(const struct axis *axis, const struct site *site, struct curves *sum);

struct growth_test growth_test_on(const struct axis *axis, double floor);

/* Fills in the finding's rates and its curve. */
void describe_growth(const struct axis *axis, const struct curve *curve, const struct growth *growth,
                     struct finding *finding);

#endif
