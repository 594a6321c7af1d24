#include "shim/sites/sites.h"

#include "shim/base/map.h"
#include "shim/base/thread.h"
#include "shim/capture/writer.h"
#include "shim/clock/epochs.h"
#include "shim/clock/work_clock.h"

enum { FIRST_HISTORY = 2, LARGEST_HISTORY = MLEAK_EPOCHS + 16, RECENT_SITES = 4096 };

static struct map by_stack;
static mleak_ref overflow_sites[MLEAK_RESOURCE_COUNT];

struct recent_site {
    uint64_t key;
    struct mleak_site *site;
};

static struct vector recent;

static mleak_ref new_site(enum mleak_resource resource, mleak_ref pool, mleak_ref stack, uint16_t flags)
{
    struct mleak_site site = {.resource = (uint16_t)resource,
                              .flags = flags,
                              .stack = stack,
                              .pool = pool,
                              .open.tick = (float)epochs_current()};
    return capture_append(MLEAK_RECORD_SITE, &site, sizeof site, sizeof site);
}

bool sites_start(void)
{
    by_stack = (struct map){0};
    recent = (struct vector){0};
    if (!vector_reserve(&recent, RECENT_SITES * sizeof(struct recent_site)))
        return false;
    for (int resource = 0; resource < MLEAK_RESOURCE_COUNT; resource++)
        if (!(overflow_sites[resource] = new_site(resource, 0, 0, MLEAK_SITE_OVERFLOW)))
            return false;
    return true;
}

static mleak_ref add_site(uint64_t hash, enum mleak_resource resource, mleak_ref pool,
                          const struct stack *stack, uint16_t flags)
{
    mleak_ref frames = stack_record(stack);
    mleak_ref site = frames || !stack->depth ? new_site(resource, pool, frames, flags) : 0;
    if (site && !map_put(&by_stack, hash, site))
        capture_note_loss(MLEAK_LOSS_NO_MEMORY);
    return site ? site : overflow_sites[resource];
}

static struct mleak_site *used_here(struct mleak_site *site)
{
    if (!this_thread.is_main)
        site->flags |= MLEAK_SITE_OFF_MAIN;
    return site;
}

struct mleak_site *site_for(enum mleak_resource resource, mleak_ref pool, const struct stack *stack,
                            uint16_t flags)
{
    uint64_t hash = mleak_hash(mleak_mix(pool, (uint64_t)resource << 16 | flags), stack->frames,
                               stack->depth * sizeof(mleak_ref));
    mleak_ref known = map_get(&by_stack, hash);
    return used_here(RECORD(site, known ? known : add_site(hash, resource, pool, stack, flags)));
}

struct mleak_site *site_cache_get(uint64_t key)
{
    const struct recent_site *slot = (struct recent_site *)recent.items + key % RECENT_SITES;
    return slot->key == key && slot->site ? used_here(slot->site) : NULL;
}

void site_cache_put(uint64_t key, struct mleak_site *site)
{
    ((struct recent_site *)recent.items)[key % RECENT_SITES] = (struct recent_site){key, site};
}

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

static struct mleak_history *history_with_room(struct mleak_site *site, float until)
{
    static struct mleak_history empty;
    struct mleak_history *history = site->history ? RECORD(history, site->history) : &empty;
    uint32_t capacity = site->history ? capacity_of(history) : 0;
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
    site->history = moved;
    return RECORD(history, moved);
}

/* Only changes are stored, so a site of temporaries, whose low is always zero, stores nothing. */
static void remember(struct mleak_site *site, struct mleak_point point)
{
    struct mleak_history *history = site->history ? RECORD(history, site->history) : NULL;
    struct mleak_level last =
        history && history->count ? history->points[history->count - 1].low : (struct mleak_level){0};
    if (same_level(last, point.low) || !(history = history_with_room(site, point.tick)))
        return;
    history->points[history->count] = point;
    __atomic_store_n(&history->count, history->count + 1, __ATOMIC_RELEASE);
}

static struct mleak_level level_of(const struct mleak_site *site)
{
    return (struct mleak_level){(float)site->bytes, (float)site->count, (float)site->variance};
}

/* Saves the epoch in which the site was last touched, and those in which it has been left alone since. */
static void catch_up(struct mleak_site *site)
{
    uint64_t current = epochs_current(), opened = (uint64_t)site->open.tick;
    if (opened >= current)
        return;
    remember(site, site->open);
    uint64_t following = ((opened >> capture->epoch_shift) + 1) << capture->epoch_shift;
    if (following < current)
        remember(site, (struct mleak_point){(float)following, level_of(site)});
    site->open = (struct mleak_point){(float)current, level_of(site)};
}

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

void site_exchange(struct mleak_site *site, struct amount before, struct amount after)
{
    if (!(site->flags & MLEAK_SITE_FROZEN) &&
        (!(site->flags & MLEAK_SITE_STARTUP) || site_outlasts_startup(site->resource)))
        catch_up(site);
    if (progress_has_ended() && !(site->flags & MLEAK_SITE_FROZEN)) {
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
    site->peak_count = (uint32_t)MIN(MAX(site->peak_count, site->count), UINT32_MAX);
    if (site->flags & MLEAK_SITE_FROZEN)
        return;
    struct mleak_level level = level_of(site), *low = &site->open.low;
    if (level.bytes < low->bytes)
        low->bytes = level.bytes, low->variance = level.variance;
    low->count = MIN(low->count, level.count);
}

void site_transfer(struct mleak_site *from, struct mleak_site *to, struct amount amount)
{
    site_exchange(from, amount, (struct amount){0});
    site_exchange(to, (struct amount){0}, amount);
}

bool site_is_at_peak(const struct mleak_site *site)
{
    return site->count >= site->peak_count && !(site->flags & MLEAK_SITE_STARTUP);
}

void site_add_name(struct mleak_site *site, const char *name)
{
    size_t length = strlen(name);
    if (length >= MLEAK_NAME_SIZE) { /* the end of a path says the most */
        name += length - (MLEAK_NAME_SIZE - 1);
        length = MLEAK_NAME_SIZE - 1;
    }
    if (!site->names) {
        uint32_t tag = 0;
        if (!(site->names = capture_append(MLEAK_RECORD_NAMES, &tag, sizeof tag, sizeof(struct mleak_names))))
            return;
    }
    struct mleak_names *names = RECORD(names, site->names);
    memcpy(names->examples[names->seen ? 1 + (names->seen - 1) % (MLEAK_NAME_EXAMPLES - 1) : 0], name,
           length + 1);
    if (!names->seen++)
        names->common_prefix = names->common_suffix = (uint32_t)length;
    const char *first = names->examples[0], *first_end = first + strlen(first);
    uint32_t prefix = 0, suffix = 0;
    while (prefix < names->common_prefix && first[prefix] == name[prefix])
        prefix++;
    while (suffix < MIN(names->common_suffix, length) &&
           *(first_end - 1 - suffix) == name[length - 1 - suffix])
        suffix++;
    names->common_prefix = prefix;
    names->common_suffix = suffix;
}
