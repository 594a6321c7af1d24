#include "shim/tables/failures.h"

#include "shim/base/thread.h"
#include "shim/stack/stack.h"
#include "shim/writer/writer.h"

/* So that a program that polls a failing call from many places cannot fill its capture. */
enum { MOST_FAILURES = 256 };

void failures_note_call(struct failure_table *table, const char *call, unsigned result)
{
    stack_begin(false);
    uint64_t hash = mleak_mix(stack_fingerprint(), mleak_mix((uintptr_t)call, result));
    mleak_ref known = map_get(&table->calls, hash);
    if (known) {
        RECORD(failure, known)->times++;
    } else if (table->calls.count < MOST_FAILURES) {
        struct mleak_failure record = {.call = capture_string(call, strlen(call)),
                                       .stack = stack_record(stack_whole()),
                                       .result = result,
                                       .times = 1};
        known = record.call ? capture_append(MLEAK_RECORD_FAILURE, &record, sizeof record, sizeof record) : 0;
        if (known)
            map_put(&table->calls, hash, known);
    }
}

static struct mleak_refusal *refusal_of(struct failure_table *table, const struct mleak_pool *pool,
                                        mleak_ref site)
{
    uint64_t hash = mleak_mix(0, REF_OF(pool));
    mleak_ref ref = map_get(&table->refusals, hash);
    if (!ref) {
        uint32_t start[] = {0, REF_OF(pool), site};
        ref = capture_append(MLEAK_RECORD_REFUSAL, start, sizeof start, sizeof(struct mleak_refusal));
        if (!ref || !map_put(&table->refusals, hash, ref))
            return NULL;
    }
    return RECORD(refusal, ref);
}

static void add_holder(struct mleak_refusal *refusal, const struct mleak_site *site)
{
    struct mleak_holder holder = {REF_OF(site), (uint32_t)MIN(site->count, UINT32_MAX), site->bytes};
    struct mleak_holder *smallest = refusal->holders;
    refusal->live += site->bytes;
    if (refusal->holder_count < MLEAK_REFUSAL_HOLDERS) {
        refusal->holders[refusal->holder_count] = holder;
        __atomic_store_n(&refusal->holder_count, refusal->holder_count + 1, __ATOMIC_RELEASE);
        return;
    }
    for (size_t i = 1; i < MLEAK_REFUSAL_HOLDERS; i++)
        smallest = refusal->holders[i].bytes < smallest->bytes ? &refusal->holders[i] : smallest;
    if (holder.bytes > smallest->bytes)
        *smallest = holder;
}

static bool competes_with(const struct mleak_site *site, const struct mleak_pool *pool)
{
    return site->bytes && site->resource == pool->resource && !(site->flags & MLEAK_SITE_SEGMENTS) &&
           site->pool && RECORD(pool, site->pool)->device == pool->device;
}

void failures_note_refusal(struct failure_table *table, const struct mleak_pool *pool,
                           const struct mleak_site *site, uint64_t requested, int64_t cached)
{
    struct mleak_refusal *refusal = table->undecided = refusal_of(table, pool, REF_OF(site));
    if (!refusal)
        return;
    refusal->site = REF_OF(site);
    refusal->times++;
    refusal->recovered = refusal->holder_count = 0;
    refusal->requested = (int64_t)MIN(requested, (uint64_t)1 << 60);
    refusal->cached = cached;
    refusal->live = 0;
    for (const struct mleak_site *holder = NULL; (holder = capture_next(MLEAK_RECORD_SITE, holder));)
        if (competes_with(holder, pool))
            add_holder(refusal, holder);
}

void failures_note_success(struct failure_table *table, const struct mleak_pool *pool, uint64_t size)
{
    struct mleak_refusal *refusal = table->undecided;
    if (refusal && refusal->pool == REF_OF(pool)) {
        refusal->recovered = size >= (uint64_t)refusal->requested / 2;
        table->undecided = NULL;
    }
}
