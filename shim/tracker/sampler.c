#include "shim/tracker/sampler.h"

#include "common/system.h"
#include "shim/base/options.h"
#include "shim/sites/history.h"
#include "shim/snapshot/stores.h"
#include "shim/stack/python.h"
#include "shim/stack/python_frames.h"
#include "shim/writer/writer.h"

enum {
    EXACT_FIRST = 20000,
    PERIOD_NS = 20000000,
    FULL_BUDGET_NS = 125000000,
    LOOKS_PER_PERIOD = 2000,  /* about 0.1 us each */
    RECORDS_PER_PERIOD = 200, /* 1 to 4 us each */
    SHORTEST_INTERVAL = 1024,
    LONGEST_INTERVAL = 2 * NEVER_SAMPLED_SIZE,
    IDLE_INTERVAL = 4 * LONGEST_INTERVAL,
    FAVOUR = 16,
    ENOUGH_SAMPLES = 100,
    LONE_BLOCKS_OF_TEMPORARIES = 8,
    HEAVIEST_SAMPLE = LONGEST_INTERVAL,
    HEAVIEST_OF_IMPORTS = 8 * HEAVIEST_SAMPLE, /* they are not judged, and resident memory gives their size */
    NEVER_THINNED_SIZE = 32 << 10,             /* at the full budget */
    ENTRIES_PER_INTERVAL_BYTE = 16             /* keeps the table's size near the square root of the heap's */
};

static const double LEAST_SHARE = 1.0 / 8, STARTUP_SHARE = 1.0 / 16, RESTING_SHARE = 1.0 / 128;

/* Records for each place in a period. An import passes through a thousand places, so at the usual least it
 * would take several times its budget. */
static const double LEAST_QUOTA = 1.0 / 4, LEAST_STARTUP_QUOTA = 1.0 / 32;

/* A site keeps blocks if it has held this much of a floor for the last quarter of the run. */
static const float KEPT_SHARE = 1.0f / 16;

void sampler_start(struct sampler *sampler, const struct work_clock *clock, const struct live_table *live)
{
    *sampler = (struct sampler){.clock = clock,
                                .live = live,
                                .random = time_ns(CLOCK_REALTIME),
                                .exact_left = python.is_the_program ? 0 : EXACT_FIRST,
                                .interval = SHORTEST_INTERVAL,
                                .always_from = SHORTEST_INTERVAL,
                                .share = 1,
                                .quota = RECORDS_PER_PERIOD};
    this_thread.small_below = this_thread.interval = 0;
}

void sampler_record_exactly(struct sampler *sampler, bool on)
{
    sampler->exact_left = on ? UINT32_MAX : 0;
}

void sampler_stop_thread(void)
{
    this_thread.small_below = NEVER_SAMPLED_SIZE;
    this_thread.countdown = INT64_MAX;
}

static double uniform(struct sampler *sampler)
{
    sampler->random += 0x9e3779b97f4a7c15u;
    return (double)(mleak_mix(1, mleak_mix(0, sampler->random)) >> 11) * 0x1p-53;
}

static double clamp(double value, double low, double high)
{
    return MIN(MAX(value, low), high);
}

/* A short run needs every sample that it can get. A long one gathers enough at a lower rate, and start-up is
 * not judged at all. */
static double share_of_budget(const struct sampler *sampler)
{
    if (sampler->clock->paused)
        return STARTUP_SHARE;
    if (sampler->is_resting)
        return RESTING_SHARE;
    return clamp((double)FULL_BUDGET_NS / (double)MAX(capture->now.work_ns, 1), LEAST_SHARE, 1);
}

static void adapt(struct sampler *sampler, uint64_t now)
{
    double share = sampler->share;
    bool resumed = sampler->paused && !sampler->clock->paused;
    if (now - sampler->period_start < PERIOD_NS &&
        sampler->looks + sampler->direct_looks < 2 * LOOKS_PER_PERIOD * share &&
        sampler->records < 2 * RECORDS_PER_PERIOD * share && !resumed)
        return;
    double budgets = MAX((double)(now - sampler->period_start) / PERIOD_NS, 1e-3) * share;
    double least = MAX(SHORTEST_INTERVAL, (double)sampler->live->count / ENTRIES_PER_INTERVAL_BYTE);
    /* The work that follows an import may last only milliseconds, so it gets its budget at once. */
    sampler->share = share_of_budget(sampler);
    double jump = share / sampler->share;
    /* A period that one kind of look has cut short has too few of the other to go by. */
    double fall = sampler->is_resting && now - sampler->period_start < PERIOD_NS ? 1 : 0.25;
    sampler->interval *= resumed ? jump : clamp(sampler->looks / budgets / LOOKS_PER_PERIOD, fall, 2);
    sampler->always_from *=
        resumed ? jump : clamp(sampler->direct_looks / budgets / LOOKS_PER_PERIOD, fall, 2);
    sampler->quota /= resumed ? jump : clamp(sampler->records / budgets / RECORDS_PER_PERIOD, 0.5, 2);
    /* While no block is recorded, looks serve only to run the clock and to find new places. */
    bool is_idle = sampler->is_resting && !sampler->has_recorded;
    sampler->interval = clamp(sampler->interval, least, is_idle ? IDLE_INTERVAL : LONGEST_INTERVAL);
    sampler->always_from = clamp(sampler->always_from, least, NEVER_SAMPLED_SIZE);
    double least_quota = sampler->clock->paused ? LEAST_STARTUP_QUOTA : LEAST_QUOTA;
    sampler->quota = clamp(sampler->quota, least_quota, 2 * RECORDS_PER_PERIOD);
    for (size_t place = 0; place < SAMPLER_PLACES; place++)
        sampler->places[place].recent_looks /= 2;
    sampler->period_start = now;
    sampler->paused = sampler->clock->paused;
    sampler->looks = sampler->direct_looks = sampler->records = 0;
    sampler->has_recorded = false;
}

/* Looks are between half and one and a half intervals apart, so a block of less than half an interval holds
 * at most one, with a chance of exactly size / interval. Returns the chance that this block had. */
static double chance_of_look(struct sampler *sampler, size_t size)
{
    bool counted = size < this_thread.small_below;
    double chance = counted ? (double)MAX(size, 1) / this_thread.interval : 1;
    uint32_t interval = (uint32_t)sampler->interval;
    if (counted && interval == this_thread.interval)
        this_thread.countdown += (int64_t)(interval * (0.5 + uniform(sampler)));
    /* A new interval starts at a random point in its cycle. */
    if (interval != this_thread.interval || this_thread.countdown < 0)
        this_thread.countdown = (int64_t)(interval * uniform(sampler));
    this_thread.interval = interval;
    this_thread.small_below = MIN(interval / 2, (size_t)sampler->always_from);
    if (UNLIKELY(watched_links.looks_left)) {
        watched_links.looks_left--;
        this_thread.small_below = MIN(this_thread.small_below, watched_links.smallest);
    }
    return chance;
}

/* Returns the chance that the look had of being recorded, or 0 if it is not. */
static double thin(struct sampler *sampler, size_t size, double bytes_per_look)
{
    uint16_t looks = ++sampler->latest->recent_looks;
    sampler->sampled_latest = sampler->has_recorded = true;
    double quota = sampler->latest->is_favoured ? FAVOUR * sampler->quota : sampler->quota;
    double heaviest = sampler->clock->paused && python_is_importing() ? HEAVIEST_OF_IMPORTS : HEAVIEST_SAMPLE;
    double least = MAX(bytes_per_look / heaviest, (double)size * sampler->share / NEVER_THINNED_SIZE);
    double chance = MIN(MAX(quota / looks, least), 1), draw = uniform(sampler);
    /* Records that no quota could prevent must not use up the quota of the quiet places. */
    sampler->records += draw >= least && draw < chance;
    return draw < chance ? chance : 0;
}

/* Leaving out temporaries changes no line's history, which is of lows. A line that replaces what it keeps
 * would seem to empty during a rest, and to leak afterwards. */
static bool place_rests(struct sampler *sampler, const void *caller)
{
    struct sampled_place *place = sampler->latest =
        &sampler->places[mleak_mix(python_position(1), (uintptr_t)caller) % SAMPLER_PLACES];
    return sampler->is_resting && place->lone_blocks == LONE_BLOCKS_OF_TEMPORARIES &&
           (float)capture->now.tick > place->keeps_until;
}

uint32_t sampler_weigh(struct sampler *sampler, size_t size, const void *caller)
{
    sampler->latest = NULL;
    sampler->sampled_latest = false;
    if (options.exact || this_thread.in_store)
        return 1;
    if (size >= NEVER_SAMPLED_SIZE)
        return size >= capture->floor_bytes || !place_rests(sampler, caller);
    if (sampler->exact_left) {
        sampler->exact_left--;
        this_thread.small_below = this_thread.interval = 0;
        return 1;
    }
    if (!(capture->flags & MLEAK_IMAGE_SAMPLED))
        capture->flags |= MLEAK_IMAGE_SAMPLED;
    /* A flood of tiny blocks lengthens the interval, which must not thin the few larger ones beside it. */
    if (size >= this_thread.small_below && (double)size < sampler->interval / 2)
        sampler->direct_looks++;
    else
        sampler->looks++;
    adapt(sampler, sampler->clock->last_event);
    double look = chance_of_look(sampler, size);
    double record = place_rests(sampler, caller) ? 0 : thin(sampler, size, (double)size / look);
    if (!record)
        return 0;
    /* Rounding at random keeps weights whole, and so keeps sums exact as blocks come and go. */
    return (uint32_t)(1 / (look * record) + uniform(sampler));
}

void sampler_note_site(struct sampler *sampler, const struct mleak_site *site, uint32_t weight)
{
    struct sampled_place *place = sampler->latest;
    if (!place)
        return;
    const struct mleak_level *kept = &site->open.low;
    bool is_startup = site->flags & MLEAK_SITE_STARTUP;
    if (sampler->sampled_latest)
        place->is_favoured = kept->bytes * kept->bytes < ENOUGH_SAMPLES * kept->variance && !is_startup;
    if (is_startup)
        return;
    uint64_t now = capture->now.tick;
    if (site->count == weight)
        place->lone_blocks += place->lone_blocks < LONE_BLOCKS_OF_TEMPORARIES;
    else if (history_least_since(site, now - now / 4) >= KEPT_SHARE * (float)capture->floor_bytes)
        place->keeps_until = 1.5f * (float)now;
}
