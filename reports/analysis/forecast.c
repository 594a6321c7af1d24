/* Where a running job is heading: its totals and its lines, at the rate of the last quarter of its work. */
#include "common/system.h"
#include "reports/analysis/devices.h"
#include "reports/analysis/extras.h"
#include "reports/analysis/groups.h"

#include <math.h>

enum { TRENDS_KEPT = 10 };

/* A shorter silence is only the time between two allocations. */
static const double IDLE_SECONDS = 1;

struct window {
    size_t first, last; /* points of the axis */
    double seconds;     /* 0 if there is too little history */
};

/* It ends at the last whole epoch, since what is held at this very moment includes temporaries. */
static struct window recent_window(const struct judge *judge)
{
    const struct axis *axis = judge->axis;
    if (axis->count < MANY_RISES)
        return (struct window){0};
    struct window window = {.last = axis->count - 2};
    window.first = window.last - MAX(axis->count / 4, 2);
    window.seconds = fmax(axis->seconds[window.last] - axis->seconds[window.first], 0);
    const struct image *image = judge->image;
    double idle = ((double)time_ns(CLOCK_REALTIME) - (double)last_seen_ns(image)) / 1e9;
    if (window.seconds && judge->image->process->end == END_RUNNING && !judge->image->packed &&
        idle > IDLE_SECONDS)
        window.seconds += idle;
    return window;
}

/* Between the troughs of the window's halves, which a sawtooth does not disturb. */
static double rate_of(const double *level, const struct window *window)
{
    size_t half = (window->last - window->first + 1) / 2;
    double early = INFINITY, late = INFINITY;
    for (size_t i = 0; i < half; i++) {
        early = fmin(early, level[window->first + i]);
        late = fmin(late, level[window->last - i]);
    }
    double span = (double)(window->last - window->first), apart = span + 1 - (double)half;
    return window->seconds ? (late - early) * span / apart / window->seconds : 0;
}

static void *find_or_add(GHashTable *index, char *name, GPtrArray *list, size_t size)
{
    void *item = g_hash_table_lookup(index, name);
    if (!item)
        g_ptr_array_add(list, item = g_malloc0(size));
    g_hash_table_insert(index, name, item);
    return item;
}

static void add_to_gauge(GHashTable *index, struct report *report, struct gauge part)
{
    struct gauge *gauge = find_or_add(index, g_strdup_printf("gauge %d %s", part.device, part.host),
                                      report->gauges, sizeof *gauge);
    *gauge = (struct gauge){part.host, part.device, gauge->used + part.used,
                            gauge->per_second + part.per_second, part.limit ? part.limit : gauge->limit};
}

/* The kernel can drop the pages of files, and a forked process shares what it has not yet written to. */
static double charged(const struct image *image, const struct memory *memory)
{
    if (!image->is_forked)
        return (double)memory->anonymous + memory->shared;
    return fmax((double)memory->anonymous - image->samples[0].memory.anonymous, 0) + memory->copied;
}

static void add_gauges(const struct judge *judge, const struct window *window, GHashTable *index,
                       struct report *report)
{
    const struct image *image = judge->image;
    double level[MOST_POINTS] = {0};
    for (size_t i = 0; i < judge->axis->count; i++)
        level[i] = charged(image, judge->axis->memory[i]);
    add_to_gauge(index, report,
                 (struct gauge){image->host, -1, charged(image, &image->now.memory), rate_of(level, window),
                                (double)image->memory_limit});
    g_autoptr(GArray) devices = devices_of(image);
    for (guint i = 0; i < devices->len; i++) {
        struct gauge part = {image->host, .device = g_array_index(devices, int, i)};
        struct device_curves sum = {0};
        sum_device(judge, part.device, &sum);
        for (size_t point = 0; point < judge->axis->count; point++)
            part.used = level[point] = sum.live.value[point] + sum.cached.value[point];
        part.per_second = rate_of(level, window);
        FOR_EACH (const struct pool, pool, image->pools)
            if (pool->device == part.device)
                part.limit = fmax(part.limit, (double)pool->capacity);
        add_to_gauge(index, report, part);
    }
}

static void add_trends(const struct judge *judge, enum mleak_resource resource, const struct window *window,
                       GHashTable *index, struct report *report)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    FOR_EACH (struct site, site, judge->image->sites)
        if (site->resource == resource && site->history && !site->is_startup)
            g_ptr_array_add(sites, site);
    g_autoptr(GPtrArray) lines = group_sites(sites, key_line, judge->symbols);
    FOR_EACH (GPtrArray, line, lines) {
        struct curves curves = {0};
        FOR_EACH (struct site, site, line)
            add_site_curves(judge->axis, site, &curves);
        const struct curve *curve =
            resources[resource].judged_by & MLEAK_BY_BYTES ? &curves.bytes : &curves.count;
        double rate = rate_of(curve->value, window);
        double variance = fabs(curve->variance[window->last] - curve->variance[window->first]);
        if (rate * window->seconds <= 2 * sqrt(variance)) /* a few samples more are no trend */
            continue;
        const struct frame *frame = key_line(judge->symbols, line->pdata[0]);
        g_autoptr(GPtrArray) locations = g_ptr_array_new();
        symbols_add_frame(judge->symbols, frame, locations);
        struct trend *trend =
            find_or_add(index, g_strdup_printf("trend %d %p", resource, (const void *)frame), report->trends,
                        sizeof *trend);
        *trend =
            (struct trend){resource, choose_culprit(locations),
                           trend->amount + curve->value[judge->axis->count - 1], trend->per_second + rate};
    }
}

void add_forecast(const struct judge *judge, GHashTable *index, struct report *report)
{
    const struct process *process = judge->image->process;
    if (judge->image != process->image || (report->run->running && process->end != END_RUNNING))
        return;
    struct window window = recent_window(judge);
    add_gauges(judge, &window, index, report);
    for (int resource = 0; window.seconds && resource < MLEAK_RESOURCE_COUNT; resource++)
        add_trends(judge, resource, &window, index, report);
}

/* Handles and bytes compare by how soon they would reach their floors. */
static int compare_trends(gconstpointer first, gconstpointer second, void *context)
{
    const struct report *report = context;
    const struct trend *pair[] = {*(struct trend *const *)first, *(struct trend *const *)second};
    double pace[2];
    for (size_t i = 0; i < 2; i++)
        pace[i] = pair[i]->per_second / (resources[pair[i]->resource].judged_by & MLEAK_BY_BYTES
                                             ? report->floor_bytes
                                             : report->floor_count);
    return (pace[0] < pace[1]) - (pace[0] > pace[1]);
}

static int compare_gauges(gconstpointer first, gconstpointer second)
{
    double one = seconds_left(*(struct gauge *const *)first),
           other = seconds_left(*(struct gauge *const *)second);
    return (one > other) - (one < other);
}

void finish_forecast(struct report *report)
{
    g_ptr_array_sort(report->gauges, compare_gauges);
    g_ptr_array_sort_with_data(report->trends, compare_trends, report);
    g_ptr_array_set_size(report->trends, (int)MIN(report->trends->len, TRENDS_KEPT));
}
