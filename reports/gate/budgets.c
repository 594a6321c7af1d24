#include "reports/gate/budgets.h"

#include "common/values.h"

#include <math.h>

static const struct period {
    const char *names[5];
    double seconds; /* 0 for a step */
} periods[] = {
    {{"step"}, 0}, {{"s", "sec", "second"}, 1}, {{"min", "minute"}, 60}, {{"h", "hr", "hour"}, 3600}};

bool parse_growth_budget(const char *text, double *limits)
{
    g_autofree char *size = g_ascii_strdown(text, -1);
    char *slash = strchr(size, '/'), *separator = slash ? slash : strstr(size, "per ");
    const char *unit = separator ? g_strstrip(separator + (slash ? 1 : strlen("per "))) : NULL;
    if (separator)
        *separator = '\0';
    uint64_t bytes;
    if (!parse_size(size, &bytes))
        return false;
    if (!unit) {
        limits[BUDGET_GROWTH] = (double)bytes;
        return true;
    }
    for (const struct period *period = periods; period < periods + G_N_ELEMENTS(periods); period++) {
        if (g_strv_contains(period->names, unit)) {
            limits[period->seconds ? BUDGET_GROWTH_PER_SECOND : BUDGET_GROWTH_PER_STEP] =
                (double)bytes / fmax(period->seconds, 1);
            return true;
        }
    }
    return false;
}

/* The floor is chosen before any phase is known, so this goes by the plainest count that the run has. */
static double count_steps(const struct image *image)
{
    uint64_t steps =
        image->now.steps ? image->now.steps : MAX(image->now.backward_passes, image->now.requests);
    if (steps)
        return (double)steps;
    FOR_EACH (const struct loop, loop, image->loops)
        if (is_users_loop(loop) && loop->runs == 1)
            steps = MAX(steps, loop->turns);
    return (double)steps;
}

double floor_for_budgets(double floor, const double *limits, GPtrArray *judged)
{
    double steps = 0, seconds = 0;
    FOR_EACH (const struct image, image, judged) {
        steps = fmax(steps, count_steps(image));
        seconds = fmax(seconds, (double)image->now.work_ns / 1e9);
    }
    /* Growth at the limit for half of the work must still be seen. */
    const double allowed[] = {limits[BUDGET_GROWTH], limits[BUDGET_GROWTH_PER_STEP] * steps / 2,
                              limits[BUDGET_GROWTH_PER_SECOND] * seconds / 2};
    for (size_t i = 0; i < G_N_ELEMENTS(allowed); i++)
        if (allowed[i] > 0)
            floor = fmin(floor, ceil(allowed[i]));
    return floor;
}

double budgeted_peak(const struct image *image, enum mleak_place place)
{
    if (place == MLEAK_ON_HOST)
        return (double)(image->end ? image->peak_resident : image->process->peak_resident);
    double most = 0;
    FOR_EACH (const struct pool, pool, image->pools)
        if (pool->resource == MLEAK_GPU)
            most = fmax(most, pool_peak_reserved(pool));
    return most;
}

static void measure_peaks(struct budget *budgets, GPtrArray *judged)
{
    FOR_EACH (const struct image, image, judged) {
        budgets[BUDGET_PEAK].used = fmax(budgets[BUDGET_PEAK].used, budgeted_peak(image, MLEAK_ON_HOST));
        budgets[BUDGET_GPU_PEAK].used =
            fmax(budgets[BUDGET_GPU_PEAK].used, budgeted_peak(image, MLEAK_ON_GPU));
    }
}

static bool is_in_bytes(const struct finding *finding)
{
    return !finding->by_count && resources[finding->resource].judged_by & MLEAK_BY_BYTES;
}

/* A rate says nothing of blocks that were lost at one moment, or of a process that has no steps. */
static bool is_covered(const struct finding *finding, const struct budget *budgets)
{
    return is_in_bytes(finding) &&
           (budgets[BUDGET_GROWTH].limit || (budgets[BUDGET_GROWTH_PER_STEP].limit && finding->per_step) ||
            (budgets[BUDGET_GROWTH_PER_SECOND].limit && finding->per_second));
}

static void excuse_growth(struct report *report)
{
    g_autoptr(GPtrArray) all = g_steal_pointer(&report->findings);
    g_ptr_array_set_free_func(all, NULL);
    report->findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    FOR_EACH (struct finding, finding, all) {
        if (is_covered(finding, report->budgets))
            finding->excuse = EXCUSE_BUDGET;
        g_ptr_array_add(finding->excuse ? report->excused : report->findings, finding);
    }
}

void apply_budgets(const double *limits, GPtrArray *judged, struct report *report)
{
    struct budget *budgets = report->budgets;
    for (int kind = 0; kind < BUDGET_COUNT; kind++)
        budgets[kind].limit = limits[kind];
    measure_peaks(budgets, judged);
    FOR_EACH (const struct finding, finding, report->findings) {
        if (is_in_bytes(finding)) {
            budgets[BUDGET_GROWTH].used += finding->bytes;
            budgets[BUDGET_GROWTH_PER_STEP].used += finding->per_step;
            budgets[BUDGET_GROWTH_PER_SECOND].used += finding->per_second;
        }
    }
    if (limits[BUDGET_GROWTH_PER_STEP] && !report->has_steps) {
        budgets[BUDGET_GROWTH_PER_STEP].limit = 0;
        add_remark(report->losses, (struct remark){.kind = REMARK_BUDGET_NEEDS_STEPS});
    }
    if (!is_exceeded(&budgets[BUDGET_GROWTH]) && !is_exceeded(&budgets[BUDGET_GROWTH_PER_STEP]) &&
        !is_exceeded(&budgets[BUDGET_GROWTH_PER_SECOND]))
        excuse_growth(report);
}
