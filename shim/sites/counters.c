#include "shim/sites/counters.h"

#include "shim/base/thread.h"
#include "shim/clock/work_clock.h"
#include "shim/sites/history.h"
#include "shim/sites/peaks.h"
#include "shim/stack/python_state.h"
#include "shim/stack/stack.h"

#include <assert.h>

enum { HALVINGS_NOTED = 3 }; /* the last few blocks may go for another reason than the rest */

/* No site is visited when a peak is reached. Each saves what it held then when it is next touched. */
static void add_to_total(struct mleak_site *site, int64_t bytes)
{
    struct mleak_total *total = &capture->totals[site->resource];
    if (site->peak_serial != total->peak_serial) {
        site->bytes_at_peak = site->bytes;
        site->peak_serial = total->peak_serial;
    }
    total->bytes += bytes;
    if (total->bytes > total->peak) {
        total->peak = total->bytes;
        total->peak_serial++;
    }
}

static void add_to_segments(struct mleak_pool *pool, int64_t bytes)
{
    if (!(pool->flags & MLEAK_POOL_STATED)) {
        pool->reserved += bytes;
        pool->peak_reserved = MAX(pool->peak_reserved, pool->reserved);
    }
}

/* Emptying a list and returning from the function that has it make the same curve. */
static void note_fall(struct mleak_site *site, bool is_seen)
{
    int64_t level = site->peak_bytes ? site->bytes : site->count,
            peak = site->peak_bytes ? site->peak_bytes : site->peak_count;
    if (site->halvings == HALVINGS_NOTED || level > peak >> (site->halvings + 1))
        return;
    while (site->halvings < HALVINGS_NOTED && level <= peak >> (site->halvings + 1))
        site->halvings++;
    if (!is_seen)
        return;
    enum python_freeing how = python_freeing();
    /* Exit handlers close and clear all that leaked. Frames that have passed for a statement are safe to
     * walk. */
    if (how == PYTHON_DROPS && stack_begin(false) == EXITING)
        how = PYTHON_RETURNS;
    site->dropped_at = how == PYTHON_DROPS ? stack_record(stack_of_python()) : 0;
    site->flags &= (uint16_t) ~(MLEAK_SITE_DROPPED | MLEAK_SITE_RETURNED);
    site->flags |= how == PYTHON_DROPS ? MLEAK_SITE_DROPPED : how == PYTHON_RETURNS ? MLEAK_SITE_RETURNED : 0;
}

static void exchange(struct mleak_site *site, struct amount before, struct amount after, bool is_seen)
{
    peaks_before_change(site, after.bytes - before.bytes, after.count - before.count);
    if (!(site->flags & MLEAK_SITE_FROZEN) &&
        (!(site->flags & MLEAK_SITE_STARTUP) || site_outlasts_startup(site->resource)))
        history_catch_up(site);
    if (work_has_ended() && !(site->flags & MLEAK_SITE_FROZEN)) {
        site->held_bytes = site->bytes;
        site->held_count = site->count;
        site->held_variance = (float)site->variance;
        site->flags |= MLEAK_SITE_FROZEN;
    }
    if (site->flags & MLEAK_SITE_SEGMENTS)
        add_to_segments(RECORD(pool, site->pool), after.bytes - before.bytes);
    else
        add_to_total(site, after.bytes - before.bytes);
    site->bytes += after.bytes - before.bytes;
    site->count += after.count - before.count;
    site->reserved += after.reserved - before.reserved;
    site->variance = site->count ? MAX(site->variance + (after.variance - before.variance), 0) : 0;
    if (site->bytes > site->peak_bytes || site->count > site->peak_count)
        site->halvings = 0;
    site->peak_bytes = MAX(site->peak_bytes, site->bytes);
    site->peak_count = (uint32_t)MIN(MAX(site->peak_count, site->count), UINT32_MAX);
    assert(site->bytes >= 0 && site->count >= 0 && site->reserved >= 0);
    if (site->flags & MLEAK_SITE_FROZEN)
        return;
    history_note_low(site);
    if (site->history && (after.bytes < before.bytes || after.count < before.count))
        note_fall(site, is_seen);
}

void site_exchange(struct mleak_site *site, struct amount before, struct amount after)
{
    if (after.bytes < before.bytes)
        peaks_before_fall(site, before.bytes - after.bytes);
    exchange(site, before, after, true);
}

void site_lose(struct mleak_site *site, struct amount amount)
{
    exchange(site, amount, (struct amount){0}, false);
}

void site_transfer(struct mleak_site *from, struct mleak_site *to, struct amount amount)
{
    exchange(from, amount, (struct amount){0}, true);
    exchange(to, (struct amount){0}, amount, true);
}

bool totals_are_sound(void)
{
    int64_t sums[MLEAK_RESOURCE_COUNT] = {0};
    for (const struct mleak_site *site = NULL; (site = capture_next(MLEAK_RECORD_SITE, site));)
        sums[site->resource] += site->flags & MLEAK_SITE_SEGMENTS ? 0 : site->bytes;
    for (int resource = 0; resource < MLEAK_RESOURCE_COUNT; resource++)
        if (sums[resource] != capture->totals[resource].bytes ||
            sums[resource] > capture->totals[resource].peak)
            return false;
    return true;
}
