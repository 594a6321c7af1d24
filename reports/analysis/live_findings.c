#include "reports/analysis/live_findings.h"

#include "common/system.h"
#include "reports/analysis/live_keepers.h"
#include "reports/analysis/recognise.h"
#include "reports/symbols/live_sources.h"

#include <math.h>

/* Of an outer keeper's growth. With this much, the one within it is the better name. */
static const double MOST_OF_IT = 0.75;

struct conclusion {
    struct inspection *inspection;
    struct inspected_process *process;
    const struct live_series *series;
    const struct live_snapshot *last;
    struct names *sources;
};

static void describe_thread(const struct conclusion *conclusion, const struct live_thread *seen,
                            const struct own_packages *own, struct inspected_thread *thread)
{
    struct inspection *inspection = conclusion->inspection;
    *thread = (struct inspected_thread){
        seen->tid, inspection_string(inspection, seen->name),
        arena_allocate(&inspection->arena, (seen->frames->len + 1) * sizeof *thread->stack),
        seen->frames->len, NULL};
    struct python_line *shown = thread->depth ? thread->stack : NULL;
    for (size_t i = thread->depth; i--;) {
        const struct python_frame *frame = &g_array_index(seen->frames, struct python_frame, i);
        bool is_users = owner_of_file(frame->file, own) >= OWNER_STARTED;
        python_line_set(&thread->stack[i], inspection_string(inspection, frame->file), frame->line,
                        inspection_string(inspection, frame->function), is_users);
        shown = is_users ? &thread->stack[i] : shown;
    }
    if (shown)
        shown->source = inspection_string(
            inspection,
            source_line(read_live_source(conclusion->sources, conclusion->process->pid, shown->location.file),
                        shown->location.line));
    thread->line = shown;
}

static unsigned blind_spots_of(const struct live_series *series)
{
    unsigned spots = (unsigned)(series->unexplained > 0) << BLIND_UNEXPLAINED, stopped = 0;
    FOR_EACH (const struct live_snapshot, snapshot, series->snapshots) {
        const struct runtime *runtime = &snapshot->runtime;
        const bool applies[BLIND_SPOT_COUNT] = {
            [BLIND_MALLOC] = !snapshot->knows_malloc && !snapshot->suspects.is_cut_short,
            [BLIND_PYTHON] = runtime->python_version && !runtime->reads_python,
            [BLIND_OBJECTS] = runtime->reads_python && !snapshot->knows_objects,
            [BLIND_GPU] = runtime->uses_gpu || snapshot->total.of[MLEAK_GPU] > 0,
            [BLIND_TOO_LARGE] = snapshot->suspects.is_cut_short,
            [BLIND_PAUSE_ENDED] = snapshot->outlasted_pause,
            [BLIND_NO_ROOM] = snapshot->had_no_room,
            [BLIND_TORN] = snapshot->is_torn && !snapshot->outlasted_pause};
        for (int spot = 0; spot < BLIND_SPOT_COUNT; spot++)
            spots |= (unsigned)applies[spot] << spot;
        stopped |= snapshot->was_stopped;
    }
    return spots | stopped << BLIND_STOPPED;
}

static void set_amounts(struct finding *finding, double per_second, double held, double blocks)
{
    finding->growing = true;
    finding->by_count = resources[finding->resource].judged_by == MLEAK_BY_COUNT;
    finding->per_second = per_second;
    finding->bytes = finding->by_count ? 0 : held;
    finding->count = finding->by_count ? held : blocks;
}

static void file_finding(const struct conclusion *conclusion, struct live_finding *live)
{
    struct inspection *inspection = conclusion->inspection;
    struct finding *finding = live->finding;
    finding->severity =
        finding->per_second / (finding->by_count ? inspection->floor_count : inspection->floor_bytes);
    FOR_EACH (char, example, conclusion->last->examples)
        if (finding->resource == MLEAK_FD)
            g_ptr_array_add(finding->examples, g_strdup(example));
    g_ptr_array_add(finding->kind == KIND_LEAK ? inspection->findings : inspection->accumulations, live);
}

/* The one that is furthest over its floor. */
static enum mleak_resource main_resource(const struct live_series *series, const struct keeper_trend *trend)
{
    int best = 0;
    double most = -1;
    for (int resource = 0; resource < LIVE_RESOURCES; resource++) {
        double floors = trend->per_second.of[resource] / series->least.of[resource];
        if (trend->resources >> resource & 1 && floors > most)
            best = resource, most = floors;
    }
    return (enum mleak_resource)best;
}

static bool is_within(const struct live_series *series, int inner, int outer)
{
    while (inner != NO_SUSPECT && (inner = trend_at(series, inner)->suspect->outer) != outer)
        continue;
    return inner != NO_SUSPECT;
}

/* Whether keepers within it have most of its growth between them. */
static bool is_only_a_wrapper(const struct live_series *series, int index)
{
    enum mleak_resource resource = main_resource(series, trend_at(series, index));
    double inner = 0;
    for (int i = 0; i < (int)series->trends->len; i++)
        if (trend_at(series, i)->grows && trend_at(series, i)->suspect->outer == index)
            inner += trend_at(series, i)->per_second.of[resource];
    return inner >= MOST_OF_IT * trend_at(series, index)->per_second.of[resource];
}

static bool is_named(const struct live_series *series, int index)
{
    for (int outer = 0; outer < (int)series->trends->len; outer++)
        if (trend_at(series, outer)->grows && is_within(series, index, outer) &&
            !is_only_a_wrapper(series, outer))
            return false;
    return trend_at(series, index)->grows && !is_only_a_wrapper(series, index);
}

/* A bound is on the number of items, and so is none if each of them grows. */
static double bytes_when_full(const struct keeper_trend *trend, double held)
{
    const struct heap_keeper *keeper = trend->suspect->keeper;
    return keeper->bound >= 0 && keeper->items > 0 && trend->items_per_second > 0
               ? held / (double)keeper->items * (double)keeper->bound
               : INFINITY;
}

static void add_keeper(const struct conclusion *conclusion, struct finding *finding,
                       const struct keeper_trend *trend)
{
    struct keeper *keeper = keeper_of_suspect(conclusion->inspection, trend->suspect);
    keeper->share = fmin(trend->per_second.of[finding->resource] / finding->per_second, 1);
    keeper->seconds = conclusion->process->seconds;
    g_ptr_array_add(finding->keepers, keeper);
    finding->full_bytes = fmax(finding->full_bytes, bytes_when_full(trend, finding->bytes));
}

static void report_keeper(const struct conclusion *conclusion, int index)
{
    const struct live_series *series = conclusion->series;
    const struct keeper_trend *trend = trend_at(series, index);
    enum mleak_resource resource = main_resource(series, trend);
    struct live_finding *live = live_finding_new(KIND_LEAK, resource, conclusion->process->pid);
    struct finding *finding = live->finding;
    set_amounts(finding, trend->per_second.of[resource], trend->suspect->held.of[resource],
                trend->suspect->blocks.of[resource]);
    finding->estimated = trend->suspect->is_estimate;
    live->items_per_second = trend->items_per_second;
    add_keeper(conclusion, finding, trend);
    for (int i = 0; i < (int)series->trends->len; i++)
        if (trend_at(series, i)->suspect->rival == index && is_named(series, i))
            add_keeper(conclusion, finding, trend_at(series, i));
    /* There are no stacks, so only the mechanisms that a keeper's path shows can fit. */
    recognise_cause(&(struct judge){0}, finding, NULL);
    if (finding->full_bytes <= (double)memory_limit()) {
        finding->kind = KIND_ACCUMULATION;
        finding->reason = REASON_BOUNDED;
    }
    find_likely_lines(conclusion->inspection, live, conclusion->sources, conclusion->last->files);
    file_finding(conclusion, live);
}

static void report_unkept(const struct conclusion *conclusion, enum mleak_resource resource)
{
    static const enum cause causes[NO_KEEPER_COUNT] = {[NO_KEEPER_GC_CYCLE] = CAUSE_GC_CYCLE,
                                                       [NO_KEEPER_NATIVE_CYCLE] = CAUSE_NATIVE_CYCLE,
                                                       [NO_KEEPER_REFCOUNT] = CAUSE_REFCOUNT};
    struct inspection *inspection = conclusion->inspection;
    const struct heap_unkept *why = &conclusion->last->suspects.unkept;
    struct live_finding *live = live_finding_new(KIND_LEAK, resource, conclusion->process->pid);
    struct finding *finding = live->finding;
    double per_second = conclusion->series->unkept.of[resource];
    set_amounts(finding, per_second, per_second * conclusion->process->seconds, 0);
    finding->no_keeper.reason = finding->by_count ? NO_KEEPER_UNREFERENCED : NO_KEEPER_WEAK_EVIDENCE;
    if (resource == MLEAK_HEAP) {
        const char **types = arena_allocate(&inspection->arena, (why->types->len + 1) * sizeof *types);
        for (guint i = 0; i < why->types->len; i++)
            types[i] = inspection_string(inspection, why->types->pdata[i]);
        finding->no_keeper = (struct no_keeper){no_keeper_for(why->reason), types};
    }
    finding->cause = causes[finding->no_keeper.reason];
    file_finding(conclusion, live);
}

void conclude_process(struct inspection *inspection, struct inspected_process *process,
                      const struct live_series *series, const struct own_packages *own)
{
    const struct live_snapshot *first = series->snapshots->pdata[0],
                               *last = series->snapshots->pdata[series->snapshots->len - 1];
    struct conclusion conclusion = {inspection, process, series, last, names_new()};
    process->python_version = last->runtime.python_version;
    process->has_shim = last->runtime.has_shim;
    process->resident_per_second = series->resident.per_second;
    process->unexplained_per_second = series->unexplained;
    process->seconds = last->seconds - first->seconds;
    process->snapshots = series->snapshots->len;
    process->blind_spots |= blind_spots_of(series);
    process->thread_count = last->threads->len;
    process->threads =
        arena_allocate(&inspection->arena, (last->threads->len + 1) * sizeof *process->threads);
    for (guint i = 0; i < last->threads->len; i++)
        describe_thread(&conclusion, &g_array_index(last->threads, struct live_thread, i), own,
                        &process->threads[i]);
    for (int i = 0; i < (int)series->trends->len; i++) {
        int rival = trend_at(series, i)->suspect->rival;
        if (is_named(series, i) && (rival == NO_SUSPECT || !is_named(series, rival)))
            report_keeper(&conclusion, i);
    }
    for (int resource = 0; resource < LIVE_RESOURCES; resource++)
        if (series->unkept.of[resource] > 0)
            report_unkept(&conclusion, (enum mleak_resource)resource);
    names_free(conclusion.sources);
}

static bool is_same_growth(const struct finding *one, const struct finding *other)
{
    if (one->resource != other->resource || !one->keepers->len != !other->keepers->len)
        return false;
    if (!one->keepers->len)
        return one->no_keeper.reason == other->no_keeper.reason;
    const struct keeper *first = one->keepers->pdata[0], *second = other->keepers->pdata[0];
    return strcmp(first->identity, second->identity) == 0 ||
           keeper_is_alias(first->seen, second->seen, false);
}

static void take_better_name(struct finding *worst, struct finding *other)
{
    if (!worst->keepers->len)
        return;
    struct keeper *known = worst->keepers->pdata[0], *offered = other->keepers->pdata[0];
    if (keeper_is_named_by_self(known->seen) && !keeper_is_named_by_self(offered->seen)) {
        worst->keepers->pdata[0] = offered;
        other->keepers->pdata[0] = known;
    }
}

static int most_severe_first(const void *one, const void *other)
{
    double a = (*(struct live_finding *const *)one)->finding->severity,
           b = (*(struct live_finding *const *)other)->finding->severity;
    return (a < b) - (a > b);
}

/* As in other reports, the amounts are those of all processes, and the rate is the worst one's. */
static void join_processes(GPtrArray *findings)
{
    g_ptr_array_sort(findings, most_severe_first);
    for (guint i = 0; i < findings->len; i++) {
        struct live_finding *worst = findings->pdata[i];
        for (guint j = findings->len - 1; j > i; j--) {
            const struct live_finding *other = findings->pdata[j];
            int pid = g_array_index(other->pids, int, 0);
            if (pid == g_array_index(worst->pids, int, 0) || !is_same_growth(worst->finding, other->finding))
                continue;
            take_better_name(worst->finding, other->finding);
            worst->finding->bytes += other->finding->bytes;
            worst->finding->count += other->finding->count;
            worst->finding->full_bytes += other->finding->full_bytes;
            if (pid != g_array_index(worst->pids, int, worst->pids->len - 1))
                g_array_append_val(worst->pids, pid);
            g_ptr_array_remove_index(findings, j);
        }
    }
}

void conclude_inspection(struct inspection *inspection)
{
    join_processes(inspection->findings);
    join_processes(inspection->accumulations);
    inspection->verdict = inspection->findings->len ? VERDICT_LEAK : VERDICT_CLEAN;
    FOR_EACH (const struct inspected_process, process, inspection->processes)
        if (process->blind_spots && inspection->verdict == VERDICT_CLEAN)
            inspection->verdict = VERDICT_INCONCLUSIVE;
}
