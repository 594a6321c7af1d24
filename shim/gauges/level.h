/* Whether one of the process's totals is level. Readings fall anywhere within a step, so a total has risen
 * only when none of the recent ones has come back down. */
#ifndef MLEAK_GAUGES_LEVEL_H
#define MLEAK_GAUGES_LEVEL_H

#include <stdint.h>

enum { LEVEL_READINGS = 16 };

/* In rising order of importance. */
enum trend {
    TREND_LEVEL,
    TREND_UNKNOWN, /* too few readings since the last change */
    TREND_PEAKING, /* the latest is far above the rest */
    TREND_FALLEN,
    TREND_RISEN
};

/* All zeros is one with no readings. */
struct level {
    int64_t recent[LEVEL_READINGS];
    uint64_t count, confirmed_at;   /* a level holds once it has lasted for as many readings again */
    int64_t usual, highest, spread; /* of the readings with which the present level began */
};

/* Changes within `band` do not count. After a rise or a fall, the recent readings are the new level. */
enum trend level_add(struct level *level, int64_t reading, int64_t band);

/* How much could be added for good while the total still passed for level. It may first sink until its
 * highest readings are a band under the usual one, and then climb until its lowest are a band above. */
static inline int64_t level_margin(const struct level *level, int64_t band)
{
    return level->spread + 2 * band;
}

#endif
