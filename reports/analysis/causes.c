/* Accounts for resident memory that grows when no site does. */
#include "reports/analysis/groups.h"
#include "reports/analysis/lasting.h"
#include "reports/model/allocators.h"

#include <math.h>

static struct finding *add_cause(struct judge *judge, enum finding_kind kind, enum mleak_resource resource,
                                 const struct lasting_growth *found, enum cause cause)
{
    struct finding *finding = add_finding(judge, kind, resource);
    finding->bytes = found->growth.gain;
    finding->cause = cause;
    describe_lasting_growth(judge, found, finding);
    return finding;
}

static double weigh_held(const struct site *site, G_GNUC_UNUSED const void *context)
{
    return fmax((double)site->held.bytes, site->open_epoch.low.bytes);
}

static const void *key_owner(G_GNUC_UNUSED struct symbols *symbols, const struct site *site)
{
    return site->stack ? site->stack->frame->module : NULL;
}

static void judge_pool(struct judge *judge, GPtrArray *mappings)
{
    struct curves curves;
    struct lasting_growth found;
    sum_curves(judge, mappings, &curves);
    if (!total_keeps_growing(judge, &curves.bytes, &found))
        return;
    const struct module *owner = key_owner(NULL, mappings->pdata[0]);
    /* The interpreter is on every stack, and its mappings are plain buffers. */
    g_autoptr(GPtrArray) holders = owner->is_interpreter ? NULL : find_steadiest_line(judge, owner);
    struct finding *finding = add_cause(judge, holders ? KIND_LEAK : KIND_UNTRACKED, MLEAK_MAPPING, &found,
                                        holders ? CAUSE_OBJECTS_IN_PRIVATE_POOL : CAUSE_PRIVATE_POOL);
    finding->count = curves.count.value[found.last];
    finding->private_pool = owner;
    blame(judge, finding, holders ? holders : mappings, weigh_held, NULL);
}

void find_growing_pools(struct judge *judge)
{
    g_autoptr(GPtrArray) mappings = g_ptr_array_new();
    FOR_EACH (struct site, site, judge->image->sites)
        if (site->resource == MLEAK_MAPPING && site->was_filled &&
            !g_hash_table_contains(judge->blamed, site))
            g_ptr_array_add(mappings, site);
    g_autoptr(GPtrArray) pools = group_sites(mappings, key_owner, NULL);
    FOR_EACH (GPtrArray, pool, pools)
        judge_pool(judge, pool);
}

static void add_pool_curves(const struct judge *judge, GPtrArray *sites, const struct pool *pool,
                            struct curves *sum)
{
    FOR_EACH (struct site, site, sites)
        if (site->pool == pool)
            add_site_curves(&judge->phases->work, site, sum);
}

static bool has_leaking_blocks(const struct judge *judge, const struct pool *pool)
{
    FOR_EACH (struct finding, finding, judge->findings)
        if (finding->pool == pool)
            return true;
    return false;
}

void find_fragmented_pools(struct judge *judge)
{
    FOR_EACH (const struct pool, pool, judge->image->pools) {
        if (pool->is_driver || has_leaking_blocks(judge, pool))
            continue;
        struct curves cached = {0}, live = {0};
        add_pool_curves(judge, judge->image->segments, pool, &cached);
        add_pool_curves(judge, judge->image->sites, pool, &live);
        for (size_t i = 0; i < judge->phases->work.count; i++)
            cached.bytes.value[i] = fmax(cached.bytes.value[i] - live.bytes.value[i], 0);
        struct lasting_growth found;
        /* Blocks that are freed, or become another pool's segments, make the difference grow too. */
        if (find_lasting_growth(
                judge, &(struct subject){&cached.bytes, .floor = FLOORS_FOR_A_TOTAL * judge->floor_bytes},
                &found) &&
            pool_peak_reserved(pool) - (double)pool->peak_live >= found.growth.gain / 2)
            add_cause(judge, KIND_FRAGMENTATION, pool->resource, &found, CAUSE_POOL_FRAGMENTATION)->pool =
                pool;
    }
}

static double beyond_live(const struct memory *memory)
{
    return (double)memory->anonymous - memory->heap_used - memory->object_arenas - memory->mapped -
           memory->tracker;
}

/* What the allocator retains is not all resident. */
static double fragmented(const struct memory *memory)
{
    return fmin(memory->heap_retained, beyond_live(memory));
}

static double unexplained(const struct memory *memory)
{
    return beyond_live(memory) - memory->heap_retained;
}

static double copied(const struct memory *memory)
{
    return memory->copied;
}

static double heap_used(const struct memory *memory)
{
    return memory->heap_used;
}

/* Tests a measure of the process's memory, less the curve `known` unless that is NULL. */
static bool total_grows(const struct judge *judge, double (*measure)(const struct memory *),
                        const struct curve *known, struct curve *curve, struct lasting_growth *found)
{
    *curve = (struct curve){0};
    for (size_t i = 0; i < judge->phases->work.count; i++)
        curve->value[i] = fmax(measure(judge->phases->work.memory[i]) - (known ? known->value[i] : 0), 0);
    return total_keeps_growing(judge, curve, found);
}

/* Freeing a data set piece by piece makes the retained heap grow too, and importing makes everything grow. */
static bool resident_grows_too(const struct lasting_growth *found)
{
    const struct memory *first = found->axis->memory[found->growth.first],
                        *last = found->axis->memory[found->growth.last];
    return (last->anonymous - last->startup) - (first->anonymous - first->startup) >= found->growth.gain / 2;
}

/* Allocating a large block and then touching it bit by bit only makes up for the dip that it caused. */
static bool reaches_new_heights(const struct curve *by_epoch, const struct lasting_growth *found)
{
    for (size_t i = 0; i < found->first; i++)
        if (by_epoch->value[i] > found->growth.base + found->growth.gain / 2)
            return false;
    return true;
}

/* Memory that is held is neither unseen nor wasted, whatever became of it afterwards. The readings may be
 * stale, so the sites' growth counts from when the first was taken. */
static bool sites_account_for(const struct judge *judge, const struct lasting_growth *found)
{
    const struct axis *work = &judge->phases->work;
    struct curves tracked;
    total_curves(judge, MLEAK_HEAP, &tracked);
    size_t from = found->first;
    while (from && work->memory[from - 1]->heap_used == work->memory[from]->heap_used)
        from--;
    double lowest = INFINITY, rise = 0;
    for (size_t epoch = from; epoch <= found->last; epoch++) {
        lowest = fmin(lowest, tracked.bytes.value[epoch]);
        rise = fmax(rise, tracked.bytes.value[epoch] - lowest);
    }
    return rise >= ACCOUNTS_FOR * found->growth.gain;
}

static void find_fragmentation(struct judge *judge)
{
    struct curve curve;
    struct lasting_growth found;
    if (!total_grows(judge, fragmented, NULL, &curve, &found) || !resident_grows_too(&found) ||
        sites_account_for(judge, &found))
        return;
    struct finding *finding = add_cause(judge, KIND_FRAGMENTATION, MLEAK_HEAP, &found,
                                        heap_allocators[judge->image->allocator].waste);
    g_autoptr(GPtrArray) pins = find_steadiest_line(judge, NULL);
    if (pins)
        blame(judge, finding, pins, weigh_held, NULL);
}

static void find_untracked(struct judge *judge)
{
    struct curve curve;
    struct lasting_growth found;
    struct curves tracked = {0};
    /* An allocator may keep no totals, or never have been called. The sites then stand in for what it handed
     * out. */
    if (!judge->image->has_heap_statistics)
        total_curves(judge, MLEAK_HEAP, &tracked);
    if (total_grows(judge, unexplained, &tracked.bytes, &curve, &found) && resident_grows_too(&found) &&
        reaches_new_heights(&curve, &found))
        add_cause(judge, KIND_UNTRACKED, MLEAK_MAPPING, &found, CAUSE_UNKNOWN_SOURCE);
    if (total_grows(judge, heap_used, NULL, &curve, &found) && resident_grows_too(&found) &&
        !sites_account_for(judge, &found))
        add_cause(judge, KIND_UNTRACKED, MLEAK_HEAP, &found, CAUSE_UNSEEN_MALLOC);
}

/* A leak explains growth of its own order of size, with the waste around it. */
bool leaks_explain_growth(const struct judge *judge)
{
    const struct memory *first = judge->axis->memory[0], *last = judge->axis->memory[judge->axis->count - 1];
    double leaked = 0;
    FOR_EACH (struct finding, finding, judge->findings) {
        if (finding->resource == MLEAK_THREAD)
            return true;
        leaked += finding->bytes; /* of any kind, since a driver keeps host memory for what it hands out */
    }
    return leaked >
               ACCOUNTS_FOR * ((last->anonymous - last->startup) - (first->anonymous - first->startup)) &&
           leaked > 0;
}

void find_other_causes(struct judge *judge)
{
    struct curve curve;
    struct lasting_growth found;
    if (!judge->image->from_snapshots && !leaks_explain_growth(judge)) {
        find_fragmentation(judge);
        find_untracked(judge);
    }
    if (total_grows(judge, copied, NULL, &curve, &found))
        add_cause(judge, KIND_COPY_ON_WRITE, MLEAK_HEAP, &found, CAUSE_COPY_ON_WRITE);
}
