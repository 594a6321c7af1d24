/* What became of growth after it had ended. Curves are on the axis of work. */
#ifndef MLEAK_ANALYSIS_ENDINGS_H
#define MLEAK_ANALYSIS_ENDINGS_H

#include "reports/analysis/judge.h"

/* Some sites' growth, from one epoch to another. */
struct episode {
    GPtrArray *sites;
    const struct curves *curves;
    bool by_count;
    size_t first, last;
};

static inline const double *episode_level(const struct episode *episode)
{
    return episode->by_count ? episode->curves->count.value : episode->curves->bytes.value;
}

/* The epoch by which half of it had been freed, or 0 if it never was. */
size_t epoch_of_release(const struct judge *judge, const struct episode *episode);

/* Whether a statement of the program freed it, and not a return, an exit or a cancellation. */
bool was_dropped(const struct judge *judge, const struct episode *episode);

/* Whether a statement last freed most of what the site held, and was no part of teardown. */
bool was_let_go(const struct site *site);

/* Whether it was then copied into a few large blocks, as shards are when they are joined. */
bool was_joined(const struct judge *judge, const struct episode *episode);

/* Whether the image is a worker that was forked for one of its parent's many tasks, such as a connection or
 * an epoch, and gave the resource back by exiting. */
bool ended_with_its_task(const struct image *image, enum mleak_resource resource);

#endif
