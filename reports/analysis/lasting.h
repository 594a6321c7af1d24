/* Whether growth is of the kind that would go on if the job did: where it happened decides, as a load and a
 * leak can have the same curve. */
#ifndef MLEAK_ANALYSIS_LASTING_H
#define MLEAK_ANALYSIS_LASTING_H

#include "reports/analysis/judge.h"

/* What is to be judged. */
struct subject {
    const struct curve *curve; /* on the axis of work */
    double floor;
    bool is_total;           /* it comes from readings of the process's memory, which may be stale */
    const struct site *site; /* its largest, or NULL */
};

struct lasting_growth {
    const struct axis *axis;
    struct curve curve; /* these two are on that axis */
    struct growth growth;
    size_t first, last;     /* the epochs between which it grew */
    bool is_by_elimination; /* it is in no training or serving, but in what the job spends its time on */
};

/* Whether it goes with training, with requests, or with the loop that takes nearly all of the time. */
bool find_lasting_growth(const struct judge *judge, const struct subject *subject,
                         struct lasting_growth *found);

/* The same, for a curve that must grow by the floors of a total. */
bool total_keeps_growing(const struct judge *judge, const struct curve *curve, struct lasting_growth *found);

/* How much another curve on the axis of work rose meanwhile. */
double rise_meanwhile(const struct curve *by_epoch, const struct lasting_growth *found);

/* Fills in the finding's rates, its step and its curve. */
void describe_lasting_growth(const struct judge *judge, const struct lasting_growth *found,
                             struct finding *finding);

#endif
