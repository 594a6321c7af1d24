#include "shim/gauges/level.h"

#include "shim/base/thread.h"

/* qsort may call malloc. */
static void sort_into(int64_t *sorted, const int64_t *readings)
{
    for (size_t count = 0; count < LEVEL_READINGS; count++) {
        size_t place = count;
        for (; place && sorted[place - 1] > readings[count]; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = readings[count];
    }
}

enum trend level_add(struct level *level, int64_t reading, int64_t band)
{
    level->recent[level->count++ % LEVEL_READINGS] = reading;
    if (level->count < LEVEL_READINGS)
        return TREND_UNKNOWN;
    int64_t sorted[LEVEL_READINGS];
    sort_into(sorted, level->recent);
    int64_t lowest = sorted[0], highest = sorted[LEVEL_READINGS - 1];
    enum trend trend = level->count == LEVEL_READINGS  ? TREND_UNKNOWN
                       : lowest > level->usual + band  ? TREND_RISEN
                       : highest < level->usual - band ? TREND_FALLEN
                                                       : TREND_LEVEL;
    if (trend == TREND_LEVEL)
        return reading > level->highest + level_margin(level, band) ? TREND_PEAKING : TREND_LEVEL;
    level->usual = sorted[LEVEL_READINGS / 2];
    level->highest = highest;
    level->spread = highest - lowest;
    return trend;
}
