/* Follows one process without the shim from snapshot to snapshot, and decides what grows in it.
 *
 * A step's temporaries and a buffer that is emptied now and then also grow between some pairs of snapshots.
 * So a keeper that has gained in two intervals needs one more witness: its length, which is read all along
 * and never fell; resident memory, which rose with it through a third; or else two more snapshots. */
#ifndef MLEAK_ANALYSIS_LIVE_SERIES_H
#define MLEAK_ANALYSIS_LIVE_SERIES_H

#include "heap/live/target.h"

/* A suspect of the latest snapshot, with its past. */
struct keeper_trend {
    const struct suspect *suspect;
    unsigned resources; /* a bit for each that it has gained in every interval */
    unsigned intervals; /* between the snapshots that weighed it */
    struct amounts per_second,
        new_per_second; /* what it gains, and what it gets that is new to the process */
    double items_per_second;
    struct {
        double seconds, bytes;
    } first_seen; /* whether it has grown since or not */
    struct {
        int64_t highest, lowest, deepest_fall; /* in this interval */
        unsigned count;
        bool was_gone; /* so another container may have come to lie in its place */
    } lengths;
    bool length_only_rose, was_emptied, is_uneven;
    bool grows; /* beyond doubt */
};

struct rise {
    double per_second;
    double slowest; /* in any one part of the time */
    bool is_steady;
};

struct live_series {
    struct amounts least; /* in one interval */
    double interval;
    GPtrArray *snapshots;
    GArray *readings; /* of resident memory */
    GArray *trends;   /* one for each suspect of the latest snapshot */

    /* As of the latest snapshot: */
    struct rise resident;
    double unexplained;    /* of that rise, if it is worth reporting; or 0 */
    struct amounts unkept; /* per second: what grows beyond doubt, and is no keeper's */
    bool needs_more;
};

void series_init(struct live_series *series, struct amounts least, double interval);
void series_clear(struct live_series *series);

/* Call these often between snapshots. A length is -1 where there is none. */
void series_add_resident(struct live_series *series, double seconds, double bytes);
void trend_add_length(struct keeper_trend *trend, int64_t length);

/* Takes the snapshot, and judges again. */
void series_add_snapshot(struct live_series *series, struct live_snapshot *snapshot);

static inline struct keeper_trend *trend_at(const struct live_series *series, guint index)
{
    return &g_array_index(series->trends, struct keeper_trend, index);
}

/* Whether another trend that grows has counted the same blocks. */
bool trend_is_counted_twice(const struct live_series *series, const struct keeper_trend *trend);

#endif
