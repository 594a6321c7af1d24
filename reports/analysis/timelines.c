/* Memory over time, split by category, and the phases along it. */
#include "reports/analysis/devices.h"
#include "reports/analysis/extras.h"

#include <math.h>

static struct timeline *add_timeline(const struct judge *judge, int device, struct report *report)
{
    const struct axis *axis = judge->axis;
    struct timeline *timeline = g_new0(struct timeline, 1);
    timeline->process = judge->image->process;
    timeline->device = device;
    timeline->in_steps = axis->unit != STEP_NONE;
    timeline->count = axis->count;
    memcpy(timeline->x, axis->unit ? axis->x : axis->seconds, axis->count * sizeof *timeline->x);
    g_ptr_array_add(report->timelines, timeline);
    return timeline;
}

/* Allocators count pages that were never touched, so each category gets at most what is left of the resident.
 */
static void split_resident(const struct memory *memory, double leaked_heap, double leaked_mappings,
                           struct timeline *timeline, size_t point)
{
    const struct {
        enum category category;
        double bytes;
    } claims[] = {{CATEGORY_TRACKER, memory->tracker},
                  {CATEGORY_COPIED, memory->copied},
                  {CATEGORY_LEAKS, leaked_heap + leaked_mappings},
                  {CATEGORY_LIVE, (double)memory->heap_used + memory->object_arenas - leaked_heap},
                  {CATEGORY_MAPPED, memory->mapped - leaked_mappings},
                  {CATEGORY_RETAINED, memory->heap_retained},
                  {CATEGORY_OTHER, INFINITY}};
    double left = fmax(memory->anonymous, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(claims); i++) {
        double granted = CLAMP(claims[i].bytes, 0, left);
        timeline->bytes[claims[i].category][point] = (float)granted;
        left -= granted;
    }
    timeline->bytes[CATEGORY_SHARED][point] = memory->shared;
    timeline->bytes[CATEGORY_FILES][point] = memory->file;
}

/* Resident memory is read as an epoch starts, when a site held at least the low of that one and of the last.
 */
static double at_start(const struct curve *lows, size_t point)
{
    return fmax(lows->value[point], lows->value[point ? point - 1 : 0]);
}

static void add_host(const struct judge *judge, struct report *report)
{
    struct curves heap = {0}, mappings = {0};
    FOR_EACH (const struct site, site, judge->image->sites) {
        unsigned resource = site->resource;
        if ((resource == MLEAK_HEAP || resource == MLEAK_MAPPING) && is_leaking(judge, site))
            add_site_curves(judge->axis, site, resource == MLEAK_HEAP ? &heap : &mappings);
    }
    struct timeline *timeline = add_timeline(judge, -1, report);
    for (size_t i = 0; i < timeline->count; i++)
        split_resident(judge->axis->memory[i], at_start(&heap.bytes, i), at_start(&mappings.bytes, i),
                       timeline, i);
}

void add_timelines(const struct judge *judge, struct report *report)
{
    add_host(judge, report);
    g_autoptr(GArray) devices = devices_of(judge->image);
    for (guint i = 0; i < devices->len; i++) {
        struct timeline *timeline = add_timeline(judge, g_array_index(devices, int, i), report);
        struct device_curves sum = {0};
        sum_device(judge, timeline->device, &sum);
        for (size_t point = 0; point < timeline->count; point++) {
            timeline->bytes[CATEGORY_LEAKS][point] = (float)sum.leaks.value[point];
            timeline->bytes[CATEGORY_LIVE][point] = (float)(sum.live.value[point] - sum.leaks.value[point]);
            timeline->bytes[CATEGORY_RETAINED][point] = (float)sum.cached.value[point];
        }
    }
}

static double x_of_epoch(const struct judge *judge, size_t epoch)
{
    const struct axis *axis = judge->axis;
    return axis->unit ? axis->x[MAX(axis->point_of_epoch[epoch], 0)] : axis->seconds[epoch];
}

static void count_steps(const struct judge *judge, const struct stretch *stretch, struct phase *phase)
{
    const struct axis *axis = stretch->steps;
    if (!axis && !stretch->loop)
        return;
    if (!axis && stretch->loop->has_backward_pass && judge->phases->step_count &&
        judge->phases->steps[0].unit == STEP_BACKWARD)
        axis = &judge->phases->steps[0];
    if (!axis)
        axis = phases_axis_of(judge->phases, stretch->loop);
    double before = 0, after = 0;
    for (size_t i = 0; i < axis->count; i++) {
        before = axis->epoch[i] <= stretch->first ? axis->x[i] : before;
        after = axis->epoch[i] <= stretch->last + 2 ? axis->x[i] : after;
    }
    phase->step = (struct step){
        axis->unit, axis->unit == STEP_TURN ? locate_loop(judge->symbols, counter_of(stretch->loop)) : NULL};
    phase->steps = axis->unit ? after - before : 0;
}

void add_phases(const struct judge *judge, struct report *report)
{
    const struct phases *phases = judge->phases;
    for (size_t i = 0; i < phases->count && judge->image == judge->image->process->image; i++) {
        const struct stretch *stretch = &phases->stretches[i];
        const struct axis *work = &phases->work;
        bool is_remnant = stretch->loop && epoch_of(work, stretch->loop->first_tick) < stretch->first;
        if (stretch->last - stretch->first <= is_remnant) /* of a loop, where it borders on another phase */
            continue;
        /* Its first epoch may have had imports in it too. */
        double from = fmax(work->seconds[stretch->first],
                           work->seconds[stretch->first + 1] -
                               time_between(work, stretch->first, stretch->first + 1) / 1e9);
        struct phase *phase = g_new(struct phase, 1);
        *phase = (struct phase){judge->image->process,
                                stretch->kind,
                                stretch->loop ? locate_loop(judge->symbols, stretch->loop) : NULL,
                                from,
                                work->seconds[stretch->last + 1],
                                judge->axis->unit ? x_of_epoch(judge, stretch->first) : from,
                                .until_x = x_of_epoch(judge, stretch->last + 1)};
        count_steps(judge, stretch, phase);
        g_ptr_array_add(report->phases, phase);
    }
}
