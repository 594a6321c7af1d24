/* What a process usually holds: the median over its steps, or else over the epochs of its main loops. */
#ifndef MLEAK_ANALYSIS_USUAL_H
#define MLEAK_ANALYSIS_USUAL_H

#include "reports/analysis/judge.h"

/* The stretches over which medians are taken. */
struct routine {
    const struct axis *work;
    int turn_of_epoch[MOST_POINTS]; /* -1 for an epoch that is in none */
};

void find_routine(const struct phases *phases, struct routine *routine);

/* Of the most that each turn reached, so that what every step takes for a moment counts as usual. It leaves
 * out the pages of files, as does the peak's `height`. `recorded` is what the sites held at the peak. */
double usual_height(const struct judge *judge, const struct routine *routine, enum mleak_place place,
                    double height, double recorded);

double usual_file_pages(const struct routine *routine);

/* Of the least that these sites held together in each turn. */
double usually_held_by(const struct judge *judge, const struct routine *routine, GPtrArray *sites);

#endif
