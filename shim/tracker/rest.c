#include "shim/tracker/rest.h"

#include "shim/base/object_pools.h"
#include "shim/base/options.h"
#include "shim/base/stopwatch.h"
#include "shim/sites/growth.h"
#include "shim/sites/history.h"
#include "shim/stack/python.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    LEAST_AWAKE_NS = 1000000000,
    BETWEEN_GLANCES_NS = 20000000,
    FLOORS_OF_A_BURST = 8, /* half of what a report would give a line */
    BURSTS_IN_PROCESS = 8,
    SILENCES_IN_RUN = 10
};

static bool (*set_wrapped)(bool);

void rest_on_wrapping(bool (*callback)(bool))
{
    set_wrapped = callback;
}

/* Resident memory only ever makes a finding of many floors, and it creeps. */
static int64_t band_of(enum total total)
{
    return (int64_t)(total == RESIDENT ? capture->floor_bytes * FLOORS_OF_A_BURST : capture->floor_bytes / 2);
}

static int64_t burst(void)
{
    return FLOORS_OF_A_BURST * (int64_t)capture->floor_bytes;
}

static void forget_objects(const struct rest *rest,
                           bool (*is_gone)(const struct rest *, const struct entry *))
{
    size_t count;
    const struct entry *entries = live_entries(rest->live, &count);
    for (const struct entry *entry = entries; entry < entries + count; entry++)
        if (entry->weight && entry->resource == MLEAK_HEAP && entry->flags & ENTRY_OBJECT &&
            is_gone(rest, entry))
            live_forget_object(rest->live, ~entry->hidden_handle);
}

/* Those that happen to exist as a rest begins would seem to be held all through it. */
static bool is_temporary(const struct rest *rest, const struct entry *entry)
{
    const struct mleak_site *site = RECORD(site, entry->site);
    return !(site->flags & MLEAK_SITE_STARTUP) &&
           (float)site->bytes > history_least_since(site, rest->level_tick);
}

/* A block that was freed and taken again keeps its entry. With level totals, the new owner is much like the
 * old one, and so the line's amount falls at the right pace as its objects are replaced. */
static bool was_freed(const struct rest *rest, const struct entry *entry)
{
    (void)rest;
    return !object_pools_hold(~entry->hidden_handle, entry->size);
}

/* Another tracer that has come and gone may have taken the hooks with it, so this is asked again and again.
 */
static void keep_wrapped(struct rest *rest)
{
    if (set_wrapped && set_wrapped(true))
        forget_objects(rest, was_freed);
}

void rest_start(struct rest *rest, struct gauges *gauges, struct sampler *sampler, struct live_table *live)
{
    bool may_rest = options.rest && !options.exact;
    *rest = (struct rest){gauges, sampler, live, .awake_until = may_rest ? LEAST_AWAKE_NS : UINT64_MAX};
    if (set_wrapped)
        set_wrapped(true);
}

static void stay_awake(struct rest *rest, uint64_t ns)
{
    rest->awake_until = MAX(rest->awake_until, capture->now.work_ns + MAX(ns, LEAST_AWAKE_NS));
}

static void count_rest(struct rest *rest)
{
    capture->now.rested_ns += capture->now.work_ns - rest->counted_until;
    rest->counted_until = capture->now.work_ns;
}

/* A loop that makes nothing but small objects reaches no hook for as long as the pools have room. */
static void note_silent_growth(const struct rest *rest)
{
    if (capture->now.work_ns - rest->read_at <= capture->now.work_ns / SILENCES_IN_RUN)
        return;
    int64_t unseen = object_pools_in_use(true) - rest->levels[SMALL_OBJECTS].highest -
                     MAX(gauges_object_arenas() - rest->arenas_at_start, 0);
    capture->resting_margin += (float)MAX(unseen, 0);
    if (unseen > 2 * burst())
        capture_note_loss(MLEAK_LOSS_RESTED);
}

void rest_wake(struct rest *rest)
{
    stay_awake(rest, 0);
    if (!is_resting(rest))
        return;
    count_rest(rest);
    note_silent_growth(rest);
    rest->sampler->is_resting = rest->gauges->is_thrifty = false;
    keep_wrapped(rest);
}

void rest_wake_for_good(struct rest *rest)
{
    rest_wake(rest);
    rest->awake_until = UINT64_MAX;
}

static void begin(struct rest *rest)
{
    int64_t margin = level_margin(&rest->levels[SMALL_BLOCKS], band_of(SMALL_BLOCKS));
    if (set_wrapped)
        margin += level_margin(&rest->levels[SMALL_OBJECTS], band_of(SMALL_OBJECTS));
    capture->resting_margin = MAX(capture->resting_margin, (float)margin);
    rest->counted_until = capture->now.work_ns;
    rest->arenas_at_start = gauges_object_arenas();
    rest->sampler->is_resting = rest->gauges->is_thrifty = true;
    if (set_wrapped && set_wrapped(false))
        forget_objects(rest, is_temporary);
}

/* Large blocks are recorded throughout, and leaving them out makes the total steadier. */
static enum trend read_totals(struct rest *rest, const struct heap_statistics *heap)
{
    struct stopwatch start = stopwatch_start();
    int64_t totals[] = {[SMALL_BLOCKS] = (int64_t)heap->used - rest->live->large_bytes,
                        [SMALL_OBJECTS] = object_pools_in_use(false),
                        [RESIDENT] = (int64_t)capture->now.memory.anonymous};
    gauges_charge(rest->gauges, stopwatch_ns(start));
    capture->now.in_small_blocks = (uint64_t)MAX(totals[SMALL_BLOCKS] + totals[SMALL_OBJECTS], 0);
    enum trend most = totals[SMALL_OBJECTS] < 0 ? TREND_UNKNOWN : TREND_LEVEL;
    for (enum total total = 0; total < TOTAL_COUNT; total++) {
        enum trend trend = level_add(&rest->levels[total], totals[total], band_of(total));
        most = MAX(most, trend);
    }
    return most;
}

static void begin_level(struct rest *rest)
{
    rest->level_since = capture->now.work_ns;
    rest->level_tick = capture->now.tick;
}

/* A slow leak takes as long again to show its next rise. */
static void note_growth(struct rest *rest)
{
    stay_awake(rest, 2 * (capture->now.work_ns - rest->level_since));
    begin_level(rest);
    rest->heights = growth_heights;
    rest_wake(rest);
}

void rest_note_reading(struct rest *rest, const struct heap_statistics *heap)
{
    uint64_t now = capture->now.work_ns;
    if (!is_resting(rest))
        keep_wrapped(rest);
    bool is_of_use = rest->awake_until < UINT64_MAX || capture->now.rested_ns;
    /* Also before the totals are read, or what the first step built would seem to have come later. */
    if (growth_heights != rest->heights)
        note_growth(rest);
    /* mimalloc's pools cannot be measured, and where Python has those it has no GIL to order a change. */
    if (!heap->known || python.uses_mimalloc || !is_of_use || now < LEAST_AWAKE_NS / 2)
        return;
    enum trend trend = read_totals(rest, heap);
    if (trend == TREND_RISEN)
        note_growth(rest);
    else if (trend == TREND_FALLEN || rest->levels[RESIDENT].count == 1)
        begin_level(rest);
    if (trend > TREND_UNKNOWN || (trend == TREND_UNKNOWN && is_resting(rest)))
        rest_wake(rest);
    /* Without calls of malloc, nothing would take the readings. */
    else if (trend == TREND_LEVEL && !is_resting(rest) && now >= rest->awake_until && rest->blocks_seen &&
             !rest->gauges->clock->paused)
        begin(rest);
    rest->read_at = now;
    int64_t fresh = MAX(burst(), rest->levels[RESIDENT].usual / BURSTS_IN_PROCESS);
    rest->faults_of_burst = capture->now.faults + (uint64_t)(fresh / getpagesize());
    rest->blocks_seen = 0;
}

SLOW_PATH void rest_check(struct rest *rest)
{
    const struct level *objects = &rest->levels[SMALL_OBJECTS];
    count_rest(rest);
    /* Handles and GPU memory are recorded throughout, but the line that keeps them shows only in Python's
     * allocator. */
    if (growth_heights != rest->heights)
        note_growth(rest);
    else if (llabs(gauges_object_arenas() - rest->arenas_at_start) > MAX(burst(), 2 * objects->spread))
        rest_wake(rest);
    /* A peak may come and go between two readings. */
    if (capture->now.faults > rest->faults_of_burst)
        gauges_hasten(rest->gauges);
}

bool rest_wants_glance(const struct rest *rest)
{
    return is_resting(rest) && rest->gauges->clock->last_event >= rest->next_glance;
}

void rest_note_glance(struct rest *rest)
{
    rest->next_glance = rest->gauges->clock->last_event + BETWEEN_GLANCES_NS;
}
