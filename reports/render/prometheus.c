/* No label holds a pid, a position in a list or a figure, so a series lasts as long as what it describes. */
#include "reports/render/prometheus.h"

#include "reports/render/keepers.h"
#include "reports/render/render.h"
#include "reports/render/sentences.h"

#include <math.h>

static const char UNREADABLE[] = "unreadable";

static const char *const category_names[CATEGORY_COUNT] = {
    [CATEGORY_LEAKS] = "leaks",   [CATEGORY_LIVE] = "in_use",          [CATEGORY_RETAINED] = "retained",
    [CATEGORY_MAPPED] = "mapped", [CATEGORY_COPIED] = "copy_on_write", [CATEGORY_SHARED] = "shared",
    [CATEGORY_FILES] = "files",   [CATEGORY_TRACKER] = "mleak",        [CATEGORY_OTHER] = "other"};

static char *device_name(int device)
{
    return device < 0 ? g_strdup("cpu") : g_strdup_printf("gpu%d", device);
}

/* While a job runs, a process that has ended holds nothing. */
static bool is_current(const struct report *report, const struct process *process)
{
    return (is_part_of_job(process->image) || report->helpers_judged) &&
           (!report->run->running || process->end == END_RUNNING);
}

static void add_verdict(struct metrics *metrics, const char *verdict)
{
    const char *const names[] = {verdict_name(VERDICT_CLEAN), verdict_name(VERDICT_LEAK),
                                 verdict_name(VERDICT_INCONCLUSIVE), UNREADABLE};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        metrics_add(metrics, METRIC_VERDICT, strcmp(names[i], verdict) == 0, "verdict", names[i], NULL);
}

static void add_run(struct metrics *metrics, const struct report *report)
{
    const struct run *run = report->run;
    bool is_unreadable = run->unreadable->len && report->verdict != VERDICT_LEAK;
    add_verdict(metrics, is_unreadable ? UNREADABLE : verdict_name(report->verdict));
    if (!run->processes->len)
        return;
    const struct image *root = ((const struct process *)run->processes->pdata[0])->image;
    g_autofree char *command = SENTENCE(put_command, root->command);
    metrics_add(metrics, METRIC_INFO, 1, "name", root->run_name, "command", command, "host", root->host,
                NULL);
    FOR_EACH (const struct process, process, run->processes) {
        metrics_add(metrics, METRIC_PROCESSES, process->end == END_RUNNING, NULL);
        metrics_add(metrics, METRIC_STARTED, (double)process->started_ns / 1e9, NULL);
        metrics_add(metrics, METRIC_READ, (double)last_seen_ns(process->image) / 1e9, NULL);
    }
    metrics_add(metrics, METRIC_FLOOR,
                round(fmax(fmax(report->sampled_floor, report->resting_floor), report->floor_bytes)), NULL);
}

static void add_causes(struct metrics *metrics, const struct report *report)
{
    /* Each image has the host's timeline and then its GPUs'. Only a process's last image has any memory. */
    g_autoptr(GHashTable) last_start = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < report->timelines->len; i++) {
        const struct timeline *timeline = report->timelines->pdata[i];
        if (timeline->device < 0)
            g_hash_table_insert(last_start, (void *)timeline->process, GUINT_TO_POINTER(i));
    }
    for (guint i = 0; i < report->timelines->len; i++) {
        const struct timeline *timeline = report->timelines->pdata[i];
        if (i < GPOINTER_TO_UINT(g_hash_table_lookup(last_start, timeline->process)) || !timeline->count ||
            !is_current(report, timeline->process))
            continue;
        g_autofree char *device = device_name(timeline->device);
        int last = timeline->device < 0 ? CATEGORY_COUNT - 1 : CATEGORY_RETAINED;
        for (int category = 0; category <= last; category++)
            metrics_add(metrics, METRIC_MEMORY, roundf(timeline->bytes[category][timeline->count - 1]),
                        "host", timeline->process->image->host, "device", device, "cause",
                        category_names[category], NULL);
    }
}

static int compare_places(gconstpointer first, gconstpointer second)
{
    const struct gauge *one = *(struct gauge *const *)first, *other = *(struct gauge *const *)second;
    int by_host = strcmp(one->host, other->host);
    return by_host ? by_host : (one->device > other->device) - (one->device < other->device);
}

static void add_gauges(struct metrics *metrics, const struct report *report)
{
    /* The report's order changes with the rates, and would change which of them overflow. */
    g_autoptr(GPtrArray) gauges = g_ptr_array_new();
    FOR_EACH (struct gauge, gauge, report->gauges)
        g_ptr_array_add(gauges, gauge);
    g_ptr_array_sort(gauges, compare_places);
    FOR_EACH (const struct gauge, gauge, gauges) {
        g_autofree char *device = device_name(gauge->device);
        double left = gauge->per_second < STEADY_BYTES_PER_SECOND ? INFINITY : seconds_left(gauge);
        metrics_add(metrics, METRIC_USED, round(gauge->used), "host", gauge->host, "device", device, NULL);
        metrics_add(metrics, METRIC_RATE, gauge->per_second, "host", gauge->host, "device", device, NULL);
        if (gauge->limit)
            metrics_add(metrics, METRIC_LIMIT, gauge->limit, "host", gauge->host, "device", device, NULL);
        if (gauge->limit && report->run->running)
            metrics_add(metrics, METRIC_TIME_LEFT, left, "host", gauge->host, "device", device, NULL);
    }
}

static void add_held(struct metrics *metrics, const struct report *report)
{
    double bytes[MLEAK_RESOURCE_COUNT] = {0}, counts[MLEAK_RESOURCE_COUNT] = {0};
    bool was_used[MLEAK_RESOURCE_COUNT] = {0};
    FOR_EACH (const struct process, process, report->run->processes) {
        if (!is_current(report, process))
            continue;
        FOR_EACH (const struct site, site, process->image->sites) {
            bytes[site->resource] += (double)site->held.bytes;
            counts[site->resource] += (double)site->held.count;
            was_used[site->resource] = true;
        }
    }
    for (int i = 0; i < MLEAK_RESOURCE_COUNT; i++) {
        if (was_used[i] && resources[i].judged_by & MLEAK_BY_BYTES)
            metrics_add(metrics, METRIC_HELD_BYTES, bytes[i], "resource", resources[i].name, NULL);
        if (was_used[i] && resources[i].judged_by & MLEAK_BY_COUNT)
            metrics_add(metrics, METRIC_HELD_HANDLES, counts[i], "resource", resources[i].name, NULL);
    }
}

static char *keeper_label(const struct keeper *keeper)
{
    return !keeper ? NULL : keeper->name ? g_strdup(keeper->name) : SENTENCE(put_nameless, keeper);
}

/* `part` is the finding itself or a resource that leaks with it. `keeper` may be NULL. */
static void add_share(struct metrics *metrics, const struct finding *finding, const struct finding *part,
                      const struct keeper *keeper, double share)
{
    const struct location *at = keeper && keeper->line.culprit ? keeper->line.culprit
                                : finding->request.culprit     ? finding->request.culprit
                                                               : finding->trace.culprit;
    g_autofree char *name = keeper_label(keeper), *line = at ? SENTENCE(put_location, at) : NULL;
    const char *resource = resources[part->resource].name;
    if (finding->kind == KIND_ACCUMULATION) {
        if (resources[part->resource].judged_by & MLEAK_BY_BYTES)
            metrics_add(metrics, METRIC_ACCUMULATED, round(share * part->bytes), "reason",
                        reason_name(finding->reason), "resource", resource, "keeper", name, "line", line,
                        NULL);
        return;
    }
    bool by_count = part->by_count || !(resources[part->resource].judged_by & MLEAK_BY_BYTES);
    const struct {
        enum metric metric;
        double value;
    } figures[] = {
        {by_count ? METRIC_HANDLES : METRIC_BYTES, round(share * (by_count ? part->count : part->bytes))},
        {by_count ? METRIC_HANDLES_RATE : METRIC_BYTES_RATE, share * part->per_second}};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        metrics_add(metrics, figures[i].metric, figures[i].value, "kind", finding_kind_name(finding->kind),
                    "resource", resource, "keeper", name, "line", line, "cause",
                    finding->cause ? cause_name(finding->cause) : NULL, NULL);
}

/* Keepers may have the same blocks, so their shares are scaled to add up to the finding. */
static void add_finding(struct metrics *metrics, const struct finding *finding)
{
    double whole = 0;
    FOR_EACH (const struct keeper, keeper, finding->keepers)
        whole += keeper->share;
    FOR_EACH (const struct keeper, keeper, finding->keepers)
        if (keeper->share > 0)
            add_share(metrics, finding, finding, keeper, keeper->share / whole);
    if (whole <= 0)
        add_share(metrics, finding, finding, NULL, 1);
    /* A keeper with no share has only the other resources, and comes last. */
    const struct keeper *first = finding->keepers->len ? finding->keepers->pdata[0] : NULL;
    const struct keeper *last = first ? finding->keepers->pdata[finding->keepers->len - 1] : NULL;
    FOR_EACH (const struct finding, part, finding->also)
        add_share(metrics, finding, part, last && last->share <= 0 ? last : first, 1);
}

static void add_findings(struct metrics *metrics, const struct report *report)
{
    for (int kind = 0; kind < KIND_ACCUMULATION; kind++)
        metrics_add(metrics, METRIC_FINDINGS, 0, "kind", finding_kind_name(kind), NULL);
    FOR_EACH (const struct finding, finding, report->findings) {
        metrics_add(metrics, METRIC_FINDINGS, 1, "kind", finding_kind_name(finding->kind), NULL);
        add_finding(metrics, finding);
    }
    FOR_EACH (const struct finding, accumulation, report->accumulations)
        if (!accumulation->excuse)
            add_finding(metrics, accumulation);
}

static void add_pools(struct metrics *metrics, const struct report *report)
{
    FOR_EACH (const struct pool, pool, report->pools) {
        const struct image *image = pool->image;
        if (pool->is_driver || image != image->process->image || !is_current(report, image->process))
            continue;
        double refusals = 0;
        FOR_EACH (const struct refusal, refusal, image->refusals)
            refusals += refusal->pool == pool ? refusal->times : 0;
        const enum metric kinds[] = {METRIC_POOL_LIVE, METRIC_POOL_RESERVED, METRIC_POOL_REFUSALS};
        const double values[] = {(double)pool->live, pool_reserved(pool), refusals};
        g_autofree char *device = device_name(pool->resource == MLEAK_GPU ? pool->device : -1);
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
            metrics_add(metrics, kinds[i], values[i], "host", image->host, "device", device, "pool",
                        pool->name, "resource", resources[pool->resource].name, NULL);
    }
}

struct metrics *run_metrics(const struct report *report, const char *run)
{
    struct metrics *metrics = metrics_new(run);
    add_run(metrics, report);
    if (!report->run->processes->len) /* so that no count of 0 stands for what was not seen */
        return metrics;
    add_causes(metrics, report);
    add_gauges(metrics, report);
    add_held(metrics, report);
    add_findings(metrics, report);
    add_pools(metrics, report);
    return metrics;
}

struct metrics *unjudged_metrics(const char *run, bool is_unreadable)
{
    struct metrics *metrics = metrics_new(run);
    add_verdict(metrics, is_unreadable ? UNREADABLE : verdict_name(VERDICT_INCONCLUSIVE));
    return metrics;
}

struct metrics *folder_metrics(const struct folder_summary *folder)
{
    struct metrics *metrics = metrics_new(NULL);
    metrics_add(metrics, METRIC_FOLDER_READABLE, folder->is_readable, NULL);
    if (!folder->is_readable)
        return metrics;
#define X(id, name) metrics_add(metrics, METRIC_FOLDER_RUNS, folder->runs[RUN_##id], "state", name, NULL);
    RUN_STATES(X)
#undef X
    metrics_add(metrics, METRIC_OMITTED_RUNS, folder->omitted, NULL);
    metrics_add(metrics, METRIC_DEFERRED_RUNS, folder->deferred, NULL);
    return metrics;
}

/* A pack does not know its run's folder, so here a run goes by its first process. */
void render_prometheus(const struct report *report, G_GNUC_UNUSED const struct render_settings *settings,
                       GString *out)
{
    const struct image *first = report->run->images->len ? report->run->images->pdata[0] : NULL;
    g_autofree char *run = first ? g_strdup_printf("%s-%d-%" G_GUINT64_FORMAT, first->host, first->pid,
                                                   first->started_ns / 1000000000)
                                 : g_strdup("unknown");
    g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func((GDestroyNotify)metrics_free);
    g_ptr_array_add(sets, run_metrics(report, run));
    write_metrics(sets, out);
}
