#include "shim/sites/history.h"

#include "shim/base/thread.h"
#include "shim/clock/epochs.h"
#include "shim/sites/growth.h"

#include <assert.h>

enum { FIRST_HISTORY = 2, LARGEST_HISTORY = MLEAK_EPOCHS + 16 };

static bool same_level(struct mleak_level one, struct mleak_level other)
{
    return one.bytes == other.bytes && one.count == other.count;
}

static uint32_t capacity_of(const struct mleak_history *history)
{
    return (uint32_t)((MLEAK_TAG_LENGTH(history->tag) - sizeof *history) / sizeof *history->points);
}

/* Leaves one point for each epoch, as long as they are now, that starts before `until`. */
static void thin(struct mleak_history *history, float until)
{
    static struct mleak_level lows[MLEAK_EPOCHS];
    size_t epochs = (((uint64_t)until - 1) >> capture->epoch_shift) + 1;
    mleak_resample(history->points, history->count, capture->epoch_shift, lows, epochs);
    uint32_t kept = 0;
    for (size_t epoch = 0; epoch < epochs; epoch++)
        if (!same_level(lows[epoch], epoch ? lows[epoch - 1] : (struct mleak_level){0}))
            history->points[kept++] =
                (struct mleak_point){(float)(epoch << capture->epoch_shift), lows[epoch]};
    history->count = kept;
}

static struct mleak_history *history_with_room(mleak_ref *ref, float until)
{
    static struct mleak_history empty;
    struct mleak_history *history = *ref ? RECORD(history, *ref) : &empty;
    uint32_t capacity = *ref ? capacity_of(history) : 0;
    if (history->count < capacity)
        return history;
    if (capacity == LARGEST_HISTORY) {
        thin(history, until);
        return history;
    }
    size_t larger = capacity ? MIN(capacity * 4 + 2, LARGEST_HISTORY) : FIRST_HISTORY;
    mleak_ref moved =
        capture_append(MLEAK_RECORD_HISTORY, history, sizeof *history + capacity * sizeof *history->points,
                       sizeof *history + larger * sizeof *history->points);
    if (!moved)
        return NULL;
    *ref = moved;
    return RECORD(history, moved);
}

/* Only changes are stored, so a site of temporaries, whose low is always zero, stores nothing. */
void history_add_point(mleak_ref *ref, struct mleak_point point)
{
    struct mleak_history *history = *ref ? RECORD(history, *ref) : NULL;
    struct mleak_level last =
        history && history->count ? history->points[history->count - 1].low : (struct mleak_level){0};
    if (same_level(last, point.low) || !(history = history_with_room(ref, point.tick)))
        return;
    assert(history->count < capacity_of(history));
    history->points[history->count] = point;
    __atomic_store_n(&history->count, history->count + 1, __ATOMIC_RELEASE);
}

static struct mleak_level level_of(const struct mleak_site *site)
{
    return (struct mleak_level){(float)site->bytes, (float)site->count, (float)site->variance};
}

SLOW_PATH static void close_epoch(struct mleak_site *site)
{
    uint64_t current = epochs_current(), opened = (uint64_t)site->open.tick;
    history_add_point(&site->history, site->open);
    growth_note_epoch(site);
    uint64_t following = ((opened >> capture->epoch_shift) + 1) << capture->epoch_shift;
    if (following < current)
        history_add_point(&site->history, (struct mleak_point){(float)following, level_of(site)});
    site->open = (struct mleak_point){(float)current, level_of(site)};
}

void history_catch_up(struct mleak_site *site)
{
    if (UNLIKELY((uint64_t)site->open.tick < epochs_current()))
        close_epoch(site);
}

void history_note_low(struct mleak_site *site)
{
    struct mleak_level level = level_of(site), *low = &site->open.low;
    if (level.bytes < low->bytes)
        low->bytes = level.bytes, low->variance = level.variance;
    low->count = MIN(low->count, level.count);
}

float history_least_since(const struct mleak_site *site, uint64_t tick)
{
    if ((uint64_t)site->open.tick + ((uint64_t)1 << capture->epoch_shift) <= tick)
        return (float)site->bytes;
    float least = site->open.low.bytes, from = site->open.tick;
    const struct mleak_history *history = site->history ? RECORD(history, site->history) : NULL;
    for (uint32_t i = history ? history->count : 0; i-- && least && from > (float)tick;) {
        least = MIN(least, history->points[i].low.bytes);
        from = history->points[i].tick;
    }
    return from > (float)tick ? 0 : least;
}
