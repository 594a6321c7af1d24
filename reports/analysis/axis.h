/* An image's history laid along its steps, the turns of one of its loops, or its working time. */
#ifndef MLEAK_ANALYSIS_AXIS_H
#define MLEAK_ANALYSIS_AXIS_H

#include "reports/analysis/growth.h"
#include "reports/model/report.h"

struct axis {
    const struct image *image;
    enum step_kind unit;     /* STEP_NONE for working time */
    const struct loop *loop; /* that it is confined to, or NULL */
    size_t count, epochs;
    double x[MOST_POINTS];
    double seconds[MOST_POINTS];
    double waited_ns[MOST_POINTS]; /* on an axis of work: the sleep that it had left out by then */
    const struct memory *memory[MOST_POINTS];
    size_t epoch[MOST_POINTS];       /* with which each point begins */
    int point_of_epoch[MOST_POINTS]; /* -1 where it has none; the last "epoch" is the end of the work */
};

/* One point for each epoch, and one for the end. */
void axis_of_work(const struct image *image, struct axis *axis);

/* Of marks, backward passes or requests. Returns false if there are too few, or too little of their history,
 * to judge by. */
bool axis_of_steps(const struct image *image, enum step_kind unit, struct axis *axis);

/* The part of an axis of work that the loop spans, in its turns if those are known. */
void axis_of_loop(const struct axis *work, const struct loop *loop, struct axis *axis);

/* What counts the loop's turns: itself, or that of the generator it runs over. NULL if too many were missed.
 */
const struct loop *counter_of(const struct loop *loop);

static inline bool turns_are_known(const struct loop *loop)
{
    return counter_of(loop) != NULL;
}

size_t epoch_of(const struct axis *axis, uint64_t tick);

/* Work and sleep together, from the start of one epoch to that of another. */
double time_between(const struct axis *work, size_t first, size_t end);

/* Whether an axis of steps has so few points that growth can be missed. */
bool steps_are_crowded(const struct axis *axis);

/* Whether nearly all of the work came after the last step. */
bool steps_ended_early(const struct image *image);

struct curves {
    struct curve bytes, count;
};

void add_site_curves(const struct axis *axis, const struct site *site, struct curves *sum);

/* From the axis of work to another, whose points get the least of their epochs. */
void project_curve(const struct curve *by_epoch, const struct axis *axis, struct curve *curve);

/* What is made as a turn begins or ends may fall on either side of it, which with few turns makes even growth
 * uneven. This gives each point what it held halfway through its turn, and went on holding. */
void project_midway(const struct curve *by_epoch, const struct axis *axis, struct curve *curve);

/* For qsort, of doubles. */
int compare_numbers(const void *one, const void *other);

/* Fills in the finding's rates and its curve. */
void describe_growth(const struct axis *axis, const struct curve *curve, const struct growth *whole,
                     struct finding *finding);

#endif
