/* One tree of all stacks, for flame graphs and profiles. Equal stacks of many processes are one branch. */
#include "capture/hash.h"
#include "reports/analysis/extras.h"

#include <math.h>

struct builder {
    struct symbols *symbols;
    GHashTable *index;
    GPtrArray *calls;
    GPtrArray *scratch;
};

static guint hash_call(gconstpointer key)
{
    const struct call *call = key;
    return (guint)mleak_mix(mleak_mix(call->resource, (uintptr_t)call->caller), (uintptr_t)call->location);
}

static gboolean equal_calls(gconstpointer first, gconstpointer second)
{
    const struct call *one = first, *other = second;
    return one->caller == other->caller && one->location == other->location &&
           one->resource == other->resource;
}

GHashTable *call_index_new(void)
{
    return g_hash_table_new(hash_call, equal_calls);
}

static struct call *call_from(struct builder *builder, const struct call *caller,
                              const struct location *location, enum mleak_resource resource)
{
    struct call wanted = {caller, location, resource, .index = builder->calls->len};
    struct call *call = g_hash_table_lookup(builder->index, &wanted);
    if (!call) {
        call = g_new(struct call, 1);
        *call = wanted;
        g_hash_table_add(builder->index, call);
        g_ptr_array_add(builder->calls, call);
    }
    return call;
}

static struct call *call_of(struct builder *builder, const struct site *site)
{
    struct call *call = call_from(builder, NULL, NULL, site->resource);
    g_ptr_array_set_size(builder->scratch, 0);
    symbols_add_stack_briefly(builder->symbols, site->stack, builder->scratch);
    for (guint i = builder->scratch->len; i--;)
        call = call_from(builder, call, builder->scratch->pdata[i], call->resource);
    return call;
}

/* The first few steps can share an epoch with the start. They are taken to have grown like the rest. */
static double level_at_first_step(const struct axis *axis, const double *level, size_t highest)
{
    const double *x = axis->x;
    if (!axis->unit || x[highest] <= x[0])
        return level[0];
    double per_step = fmax(level[highest] - level[0], 0) / (x[highest] - x[0]);
    return fmax(level[0] - per_step * (x[0] - 1), 0);
}

/* Teardown is not recovery, so a leak counts with the most that it kept. */
static void weigh_leak(const struct judge *judge, const struct site *site, bool in_bytes,
                       struct call *weights)
{
    const struct finding *finding = g_hash_table_lookup(judge->blamed, site);
    if (!finding->growing) {
        weights->own[MEASURE_GROWTH] = (double)site->lost_bytes;
        return;
    }
    struct curves curves = {0};
    add_site_curves(judge->axis, site, &curves);
    const double *level = in_bytes ? curves.bytes.value : curves.count.value;
    size_t highest = judge->axis->count / 2;
    for (size_t i = highest; i < judge->axis->count; i++)
        highest = level[i] > level[highest] ? i : highest;
    if (level[highest] > weights->own[MEASURE_HELD]) {
        double count = curves.count.value[highest];
        bool at_peak = finding->counted_at_peak && count > 0 && level[highest] > level[0];
        weights->blocks = at_peak ? site->peak_count : count;
        weights->own[MEASURE_HELD] = level[highest] * (at_peak ? weights->blocks / count : 1);
    }
    weights->own[MEASURE_GROWTH] =
        fmax(weights->own[MEASURE_HELD] - level_at_first_step(judge->axis, level, highest), 0);
}

static struct call weigh(const struct judge *judge, const struct site *site)
{
    bool in_bytes = resources[site->resource].judged_by & MLEAK_BY_BYTES;
    struct call weights = {0};
    if (judge->image == judge->image->process->image) { /* an exec gives everything back */
        weights.blocks = (double)site->held.count;
        weights.own[MEASURE_HELD] = in_bytes ? (double)site->held.bytes : weights.blocks;
    }
    /* No moment is recorded for the peak of handles, so each stack counts with its own. */
    weights.own[MEASURE_PEAK] = in_bytes ? (double)site->bytes_at_peak : site->peak_count;
    if (is_leaking(judge, site))
        weigh_leak(judge, site, in_bytes, &weights);
    return weights;
}

void add_calls(const struct judge *judge, GHashTable *index, struct report *report)
{
    g_autoptr(GPtrArray) scratch = g_ptr_array_new();
    struct builder builder = {judge->symbols, index, report->calls, scratch};
    FOR_EACH (const struct site, site, judge->image->sites) {
        struct call weights = weigh(judge, site);
        if (!weights.blocks && !weights.own[MEASURE_PEAK] && !weights.own[MEASURE_GROWTH])
            continue;
        struct call *call = call_of(&builder, site);
        call->blocks += weights.blocks;
        for (int measure = 0; measure < MEASURE_COUNT; measure++)
            call->own[measure] += weights.own[measure];
    }
}
