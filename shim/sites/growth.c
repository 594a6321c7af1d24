#include "shim/sites/growth.h"

#include "shim/base/pages.h"
#include "shim/base/thread.h"
#include "shim/clock/epochs.h"
#include "shim/writer/writer.h"

#include <float.h>

/* In floors. A finding needs a whole one, but several sites may share it, and the job may end soon after. */
static const float WATCHED_FROM = 1.0f / 16, SNAPSHOT_FROM = 1.0f / 2;

/* A site that has nearly doubled is served by the snapshot that another has called for. */
static const float MUCH_MORE = 1.5f;

/* With no step marks, half a floor must have been held for this long, or more for as much less. A script that
 * leaks a large share of its memory may be over sooner. */
static const float LASTING_SECONDS = 0.05f, LARGE_SHARE = 1.0f / 4;

/* With batches of random size, a few troughs rise by chance, and so does a buffer that fits the largest. */
enum { STEPS_OF_BLOCKS = 4, BEYOND_CHANCE = 12, SQUARED_ERRORS = 3 * 3 };

enum growth_news growth_news;
uint64_t growth_heights;

/* The tick at which a site was last found to be growing. */
static uint64_t last_growth;

/* What each site held when a snapshot last saw it growing, by the site's place in the capture. */
static struct vector seen;

/* A site is looked at when it changes, which once for each fold may be never again. So those that lack a
 * single step are looked at once more, as soon as that step could have stayed for an epoch. */
static struct second_looks {
    mleak_ref sites[16];
    unsigned count;
    uint64_t epoch; /* in which they were last gone through */
} second_looks;

static float *seen_level(const struct mleak_site *site)
{
    size_t slot = REF_OF(site) / sizeof *site;
    return vector_reserve(&seen, (slot + 1) * sizeof(float)) ? (float *)seen.items + slot : NULL;
}

void growth_start(void)
{
    growth_news = NOTHING_GROWS;
    last_growth = growth_heights = 0;
    seen = (struct vector){0};
    second_looks = (struct second_looks){0};
}

static float in_floors(const struct mleak_site *site, float bytes, float count)
{
#define X(id, name, title, one, many, by) by,
    static const uint8_t judged_by[] = {MLEAK_RESOURCES(X)};
#undef X
    if (site->flags & (MLEAK_SITE_STARTUP | MLEAK_SITE_SEGMENTS | MLEAK_SITE_OVERFLOW))
        return 0;
    return MAX(judged_by[site->resource] & MLEAK_BY_BYTES ? bytes / (float)capture->floor_bytes : 0,
               judged_by[site->resource] & MLEAK_BY_COUNT ? count / (float)capture->floor_count : 0);
}

/* A step up counts if it has stayed, and is higher than any that the site has taken down. Each tooth of a
 * sawtooth after the first is therefore one at most, and a leak beneath it shows in the troughs. */
struct rise {
    unsigned steps_of_blocks, steps_of_bytes;
    unsigned rising_troughs;
    bool has_just_fallen, is_at_new_height;
    float byte_seconds; /* of what has stayed */
};

/* Whether a whole epoch has passed since it changed. */
static bool has_rested(const struct mleak_site *site)
{
    return (uint64_t)site->open.tick + ((uint64_t)1 << capture->epoch_shift) < epochs_current();
}

/* The low of the last epoch that is over. */
static struct mleak_level latest_low(const struct mleak_site *site)
{
    return has_rested(site) ? (struct mleak_level){(float)site->bytes, (float)site->count, 0}
                            : site->open.low;
}

static bool is_above_all(struct mleak_level low, const struct mleak_level *earlier, size_t count)
{
    struct mleak_level most = {0};
    for (size_t i = 0; i < count; i++)
        most = (struct mleak_level){MAX(most.bytes, earlier[i].bytes), MAX(most.count, earlier[i].count), 0};
    float gain = low.bytes - most.bytes;
    return low.variance ? gain > 0 && gain * gain > SQUARED_ERRORS * low.variance
                        : gain > 0 || low.count > most.count;
}

static struct rise measure_rise(const struct mleak_site *site)
{
    static struct mleak_level lows[MLEAK_EPOCHS];
    struct rise rise = {0};
    if (!site->history)
        return rise;
    const struct mleak_history *history = RECORD(history, site->history);
    size_t epochs = MIN(((uint64_t)site->open.tick >> capture->epoch_shift) + 1, MLEAK_EPOCHS);
    mleak_resample(history->points, history->count, capture->epoch_shift, lows, epochs);
    rise.has_just_fallen = epochs > 1 && lows[epochs - 2].count > lows[epochs - 1].count;
    rise.is_at_new_height = is_above_all(latest_low(site), lows, epochs - 1);
    while (epochs < capture->now.tick >> capture->epoch_shift)
        lows[epochs++] = latest_low(site);
    struct mleak_level stayed = {FLT_MAX, FLT_MAX, 0}, fall = {0}, counted = {0};
    float next_trough = FLT_MAX;
    for (size_t i = epochs; i--;) {
        if (i && lows[i].count <= stayed.count && lows[i].count < MIN(lows[i - 1].count, next_trough))
            next_trough = lows[i].count, rise.rising_troughs++;
        stayed = (struct mleak_level){MIN(stayed.bytes, lows[i].bytes), MIN(stayed.count, lows[i].count), 0};
        fall.bytes = MAX(fall.bytes, lows[i].bytes - stayed.bytes);
        fall.count = MAX(fall.count, lows[i].count - stayed.count);
        lows[i] = stayed;
    }
    float epoch_seconds = (float)((uint64_t)TICK_NS << capture->epoch_shift) / 1e9f;
    for (size_t i = 0; i < epochs; i++) {
        if (lows[i].count > counted.count + fall.count)
            counted.count = lows[i].count, rise.steps_of_blocks++;
        if (lows[i].bytes > counted.bytes + fall.bytes)
            counted.bytes = lows[i].bytes, rise.steps_of_bytes++;
        rise.byte_seconds += lows[i].bytes * epoch_seconds;
    }
    return rise;
}

static bool is_steady(struct rise rise)
{
    return rise.steps_of_blocks >= STEPS_OF_BLOCKS || rise.steps_of_bytes >= BEYOND_CHANCE;
}

static bool is_growing(struct rise rise)
{
    return is_steady(rise) || rise.rising_troughs >= BEYOND_CHANCE;
}

/* The first batch that a loop builds up is like a leak until it is freed, so a small one is waited out. */
static bool may_be_first_batch(const struct mleak_site *site, struct rise rise)
{
    struct mleak_level low = latest_low(site);
    return !capture->now.steps && low.bytes < LARGE_SHARE * capture->now.memory.anonymous &&
           in_floors(site, rise.byte_seconds / LASTING_SECONDS, low.count) < SNAPSHOT_FROM;
}

static void look_again_later(const struct mleak_site *site)
{
    for (unsigned i = 0; i < second_looks.count; i++)
        if (second_looks.sites[i] == REF_OF(site))
            return;
    if (second_looks.count < COUNT_OF(second_looks.sites))
        second_looks.sites[second_looks.count++] = REF_OF(site);
}

void growth_note_epoch(const struct mleak_site *site)
{
    struct mleak_level low = latest_low(site);
    float level = in_floors(site, low.bytes, low.count);
    if (level < (growth_news ? SNAPSHOT_FROM : WATCHED_FROM) || !(capture->flags & MLEAK_IMAGE_SNAPSHOTS))
        return;
    struct rise rise = measure_rise(site);
    if (rise.steps_of_blocks >= STEPS_OF_BLOCKS / 2 || is_growing(rise)) {
        growth_news = MAX(growth_news, SITE_BEGINS_TO_GROW);
        last_growth = capture->now.tick;
        growth_heights += rise.is_at_new_height;
    }
    if (rise.steps_of_blocks == STEPS_OF_BLOCKS - 1)
        look_again_later(site);
    /* Between batches, the leak is most of what there is to see. */
    bool is_good_moment = is_steady(rise) || (is_growing(rise) && rise.has_just_fallen);
    float *before =
        level >= SNAPSHOT_FROM && is_good_moment && !may_be_first_batch(site, rise) ? seen_level(site) : NULL;
    if (before && level < *before / MUCH_MORE)
        *before = level / 2; /* what the snapshot saw was a batch */
    if (before && level >= 2 * *before)
        growth_news = MAX(growth_news, *before ? SITE_HAS_DOUBLED : SITE_HAS_GROWN);
}

static void take_second_looks(void)
{
    second_looks.epoch = epochs_current();
    for (unsigned i = second_looks.count; i--;) {
        const struct mleak_site *site = RECORD(site, second_looks.sites[i]);
        if (has_rested(site)) {
            growth_note_epoch(site);
            second_looks.sites[i] = second_looks.sites[--second_looks.count];
        }
    }
}

bool growth_goes_on(void)
{
    if (second_looks.epoch != epochs_current())
        take_second_looks();
    if (growth_news == SITE_BEGINS_TO_GROW && capture->now.tick > 2 * last_growth)
        growth_news = NOTHING_GROWS;
    return growth_news;
}

struct site_growth growth_note_snapshot(const struct mleak_site *site, enum snapshot_cause cause)
{
    bool is_demanded = cause == SNAPSHOT_DEMANDED;
    bool is_recent =
        (uint64_t)site->open.tick + ((uint64_t)STEPS_OF_BLOCKS << capture->epoch_shift) >= epochs_current();
    if (!(is_demanded && is_recent) && !is_growing(measure_rise(site)))
        return (struct site_growth){0};
    last_growth = capture->now.tick;
    float level = in_floors(site, (float)site->bytes, (float)site->count);
    float *before = level >= (is_demanded ? WATCHED_FROM : SNAPSHOT_FROM) ? seen_level(site) : NULL;
    bool is_urgent = before && (cause == SNAPSHOT_IN_PLACE_OF_ONE || level >= MUCH_MORE * *before);
    if (is_urgent)
        *before = level;
    return (struct site_growth){true, level >= WATCHED_FROM, is_urgent};
}
