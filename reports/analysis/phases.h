/* Divides an image's run into phases, and lays out the axes against which growth in them is judged. */
#ifndef MLEAK_ANALYSIS_PHASES_H
#define MLEAK_ANALYSIS_PHASES_H

#include "reports/analysis/axis.h"

/* A phase, in epochs. */
struct stretch {
    enum phase_kind kind;
    const struct loop *loop;  /* or NULL */
    const struct axis *steps; /* of marks, backward passes or requests, or NULL */
    size_t first, last;
};

enum { KINDS_OF_STEP = 2 };

struct phases {
    struct axis work;
    struct axis steps[KINDS_OF_STEP]; /* the marks; or else backward passes and requests */
    size_t step_count;
    bool is_marked;
    size_t latest_start; /* the epoch after the last in which training or serving began, or 0 */
    struct stretch stretches[MLEAK_EPOCHS]; /* in order; there may be gaps between them */
    size_t count;
    GHashTable *axes; /* loop -> struct axis, as they are asked for */
};

struct phases *phases_new(const struct image *image, double floor_bytes);
void phases_free(struct phases *phases);

const struct axis *phases_axis_of(struct phases *phases, const struct loop *loop);

/* The one that has this epoch, or NULL. */
const struct stretch *stretch_at(const struct phases *phases, size_t epoch);

/* Whether it was seen to go round, and so is more than a stretch of code that happens to be in a loop. */
bool loop_goes_round(const struct loop *loop);

bool loop_trains(const struct loop *loop);

/* Whether a loop of the user's goes round the site. */
bool is_in_users_loop(const struct site *site);

static inline bool is_training_or_serving(const struct stretch *stretch)
{
    return stretch->kind == PHASE_TRAINING || stretch->kind == PHASE_SERVING;
}

#endif
