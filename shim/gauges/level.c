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
    bool has_risen = lowest > level->usual + band, has_fallen = highest < level->usual - band;
    bool is_first = level->count == LEVEL_READINGS, is_new = is_first || has_risen || has_fallen;
    if (is_new) {
        level->usual = sorted[LEVEL_READINGS / 2];
        level->confirmed_at = level->count + LEVEL_READINGS;
    }
    /* A level's first readings may have in them the load that led to it. */
    if (is_new || (level->count == level->confirmed_at && highest - lowest < level->spread / 2)) {
        level->highest = highest;
        level->spread = highest - lowest;
    }
    if (is_new && !is_first)
        return has_risen ? TREND_RISEN : TREND_FALLEN;
    if (reading > level->highest + level_margin(level, band))
        return TREND_PEAKING;
    return level->count < level->confirmed_at ? TREND_UNKNOWN : TREND_LEVEL;
}
