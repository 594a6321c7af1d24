#include "shim/tables/failures.h"

#include "shim/base/map.h"
#include "shim/capture/writer.h"
#include "shim/stack/stack.h"
#include "shim/tables/pools.h"
#include "shim/tracker/tracker.h"

/* So that a program that polls a failing call from many places cannot fill its capture. */
enum { MOST_FAILURES = 256 };

static struct failures {
    struct map calls, shortages;
    struct mleak_shortage *undecided; /* the latest, until its pool next allocates */
} failures;

void failures_forget(void)
{
    failures = (struct failures){0};
}

void failures_note_call(const char *call, unsigned result)
{
    stack_begin(false);
    uint64_t hash = mleak_mix(stack_fingerprint(), mleak_mix((uintptr_t)call, result));
    mleak_ref known = map_get(&failures.calls, hash);
    if (known) {
        RECORD(failure, known)->times++;
    } else if (failures.calls.count < MOST_FAILURES) {
        struct mleak_failure record = {.call = capture_string(call, strlen(call)),
                                       .stack = stack_record(stack_whole()),
                                       .result = result,
                                       .times = 1};
        known = record.call ? capture_append(MLEAK_RECORD_FAILURE, &record, sizeof record, sizeof record) : 0;
        if (known)
            map_put(&failures.calls, hash, known);
    }
}

static struct mleak_shortage *shortage_of(const struct mleak_pool *pool, mleak_ref site)
{
    uint64_t hash = mleak_mix(0, REF_OF(pool));
    mleak_ref ref = map_get(&failures.shortages, hash);
    if (!ref) {
        uint32_t start[] = {0, REF_OF(pool), site};
        ref = capture_append(MLEAK_RECORD_SHORTAGE, start, sizeof start, sizeof(struct mleak_shortage));
        if (!ref || !map_put(&failures.shortages, hash, ref))
            return NULL;
    }
    return RECORD(shortage, ref);
}

static void add_holder(struct mleak_shortage *shortage, const struct mleak_site *site)
{
    struct mleak_holder holder = {REF_OF(site), (uint32_t)MIN(site->count, UINT32_MAX), site->bytes};
    struct mleak_holder *smallest = shortage->holders;
    shortage->live += site->bytes;
    if (shortage->holder_count < MLEAK_SHORTAGE_HOLDERS) {
        shortage->holders[shortage->holder_count] = holder;
        __atomic_store_n(&shortage->holder_count, shortage->holder_count + 1, __ATOMIC_RELEASE);
        return;
    }
    for (size_t i = 1; i < MLEAK_SHORTAGE_HOLDERS; i++)
        smallest = shortage->holders[i].bytes < smallest->bytes ? &shortage->holders[i] : smallest;
    if (holder.bytes > smallest->bytes)
        *smallest = holder;
}

static bool competes_with(const struct mleak_site *site, const struct mleak_pool *pool)
{
    return site->bytes && site->resource == pool->resource && !(site->flags & MLEAK_SITE_SEGMENTS) &&
           site->pool && RECORD(pool, site->pool)->device == pool->device;
}

void failures_note_shortage(const struct mleak_pool *pool, uint64_t requested)
{
    mleak_ref site = REF_OF(tracker_site_in_pool(pool->resource, REF_OF(pool)));
    struct mleak_shortage *shortage = failures.undecided = shortage_of(pool, site);
    if (!shortage)
        return;
    shortage->site = site;
    shortage->times++;
    shortage->recovered = shortage->holder_count = 0;
    shortage->requested = (int64_t)MIN(requested, (uint64_t)1 << 60);
    shortage->cached = pools_cached_beside(pool);
    shortage->live = 0;
    for (mleak_ref ref = sizeof *capture; ref < capture->length;
         ref += MLEAK_TAG_LENGTH(RECORD(site, ref)->tag))
        if (MLEAK_TAG_TYPE(RECORD(site, ref)->tag) == MLEAK_RECORD_SITE &&
            competes_with(RECORD(site, ref), pool))
            add_holder(shortage, RECORD(site, ref));
}

void failures_note_success(const struct mleak_pool *pool, uint64_t size)
{
    struct mleak_shortage *shortage = failures.undecided;
    if (shortage && shortage->pool == REF_OF(pool)) {
        shortage->recovered = size >= (uint64_t)shortage->requested / 2;
        failures.undecided = NULL;
    }
}
