/* Memory that grew while the program called no hook. The shim has no thread of its own, so it took no reading
 * then, and all that is known is the level before and after. */
#include "reports/analysis/lasting.h"

#include <math.h>

static double resident(const struct memory *memory)
{
    return (double)memory->anonymous + memory->shared - memory->startup - memory->tracker -
           memory->heap_retained;
}

/* What sites held at each point. */
struct held {
    struct curves blocks, mappings;
};

static void sum_sites(const struct judge *judge, struct held *held)
{
    FOR_EACH (const struct site, site, judge->image->sites)
        if (site->resource == MLEAK_HEAP || site->resource == MLEAK_PINNED)
            add_site_curves(&judge->phases->work, site, &held->blocks);
        else if (site->resource == MLEAK_MAPPING)
            add_site_curves(&judge->phases->work, site, &held->mappings);
}

/* Filling a block that was allocated beforehand is no growth, but using a small part of a huge one is. */
static double unexplained(double gain, double resident_after, double blocks)
{
    return gain - (resident_after >= blocks / 2 ? blocks : 0);
}

static double gain_between(const struct memory *before, const struct memory *after, const struct held *held,
                           size_t point)
{
    /* The earlier reading may be older than the silence, which the sites' own history is not. */
    double mappings = held->mappings.bytes.value[point];
    double gain = resident(after) - resident(before) - fmax(mappings - before->mapped, 0);
    return fmax(fmax(unexplained(gain, after->anonymous, held->blocks.bytes.value[point]),
                     after->mapped - fmax(before->mapped, mappings)),
                0);
}

/* Spreads each silence's gain evenly over it. */
static void fill_in_silences(const struct judge *judge, struct curve *curve)
{
    const struct image *image = judge->image;
    struct held held = {0};
    bool summed = false;
    for (uint32_t i = 0; i < image->sample_count; i++) {
        const struct sample *before = &image->samples[i],
                            *after = i + 1 < image->sample_count ? before + 1 : &image->now;
        size_t first = before->tick >> image->epoch_shift, last = after->tick >> image->epoch_shift;
        if (last >= judge->phases->work.epochs || last < first + MLEAK_SILENT_EPOCHS)
            continue;
        if (!summed)
            sum_sites(judge, &held);
        summed = true;
        double gain = gain_between(&before->memory, &after->memory, &held, (first + last) / 2);
        for (size_t point = first; point < judge->phases->work.count; point++)
            curve->value[point] += gain * fmin((double)(point - first) / (double)(last - first), 1);
    }
}

static double weigh_resident(const struct site *site, G_GNUC_UNUSED const void *context)
{
    return (double)MAX(site->held.bytes, site->bytes_at_old_peak);
}

static struct finding *add_unobserved(struct judge *judge, double bytes)
{
    struct finding *finding = add_finding(judge, KIND_UNTRACKED, MLEAK_MAPPING);
    finding->bytes = bytes;
    finding->unobserved = finding->growing = true;
    finding->cause = CAUSE_OWN_ALLOCATOR;
    g_autoptr(GPtrArray) filled = g_ptr_array_new();
    FOR_EACH (struct site, site, judge->image->sites)
        if (site->was_filled && weigh_resident(site, NULL) >= ACCOUNTS_FOR * bytes &&
            !g_hash_table_contains(judge->blamed, site))
            g_ptr_array_add(filled, site);
    if (filled->len)
        blame(judge, finding, filled, weigh_resident, NULL);
    return finding;
}

/* If the last thing that it asked for has room for the growth, it most likely died filling that. */
static void explain_death(struct judge *judge, struct finding *finding)
{
    const struct site *latest = judge->image->latest_site;
    if (!judge->image->process->out_of_memory || !latest || finding->trace.stack->len ||
        (double)(latest->live.bytes + latest->reserved) < finding->bytes ||
        g_hash_table_contains(judge->blamed, latest))
        return;
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    g_ptr_array_add(sites, (void *)latest);
    blame(judge, finding, sites, weigh_resident, NULL);
    finding->cause = CAUSE_NONE;
}

/* A process that is killed in a silence leaves no later reading, but its parent hears of its peak. */
static void find_growth_after_last_reading(struct judge *judge)
{
    const struct image *image = judge->image;
    const struct process *process = judge->image->process;
    double peak = (double)process->peak_resident, lived = (double)process->duration_ns / 1e9;
    double silence = lived - (double)(last_seen_ns(image) - process->started_ns) / 1e9;
    if (image->end != MLEAK_END_NONE || judge->image != process->image ||
        silence <= lived * MLEAK_SILENT_EPOCHS / MLEAK_EPOCHS)
        return;
    double gain =
        unexplained(peak - (double)image->peak_resident, peak, (double)image->live_bytes[MLEAK_HEAP]);
    if (gain <= FLOORS_FOR_A_TOTAL * judge->floor_bytes)
        return;
    struct finding *finding = add_unobserved(judge, gain);
    explain_death(judge, finding);
    finding->per_second = gain / silence;
    for (size_t i = 0; i < CURVE_POINTS; i++)
        finding->curve[i] =
            fmax(gain - finding->per_second * lived * (double)(CURVE_POINTS - 1 - i) / CURVE_POINTS, 0);
}

void find_unobserved_growth(struct judge *judge)
{
    if (judge->image->from_snapshots || leaks_explain_growth(judge))
        return;
    /* Marks are hooks, so a silence is within one step, and that is judged as steps are. */
    if (!judge->axis->unit) {
        struct curve curve = {0};
        struct lasting_growth found;
        fill_in_silences(judge, &curve);
        if (total_keeps_growing(judge, &curve, &found)) {
            describe_lasting_growth(judge, &found, add_unobserved(judge, found.growth.gain));
            return;
        }
    }
    find_growth_after_last_reading(judge);
}
