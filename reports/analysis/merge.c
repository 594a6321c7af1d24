#include "reports/analysis/merge.h"

#include <math.h>

/* Two or three lines that share native code may well be separate mistakes. */
enum { MANY_LINES = 4 };

static int compare_severity(gconstpointer first, gconstpointer second)
{
    const struct finding *one = *(struct finding *const *)first, *other = *(struct finding *const *)second;
    if ((one->kind == KIND_LEAK) != (other->kind == KIND_LEAK))
        return one->kind == KIND_LEAK ? -1 : 1;
    return (one->severity < other->severity) - (one->severity > other->severity);
}

static char *identity(const struct finding *finding, const struct location *location)
{
    const struct frame *frame = location ? location->frame : NULL;
    if (location && location->path)
        return g_strdup_printf("%d %d %s:%u", finding->kind, finding->resource, location->path,
                               location->line);
    return g_strdup_printf("%d %d %s+%" G_GINT64_MODIFIER "x", finding->kind, finding->resource,
                           frame && frame->module ? frame->module->path : "", frame ? frame->address : 0);
}

static char *by_culprit(const struct finding *finding)
{
    return identity(finding, finding->trace.culprit);
}

static char *by_native_origin(const struct finding *finding)
{
    FOR_EACH (const struct location, location, finding->trace.stack) {
        if (location->frame->python)
            break;
        if (location->kind != CODE_PLUMBING)
            return identity(finding, location);
    }
    return NULL;
}

static void absorb(struct finding *worse, struct finding *other)
{
    bool same_process = false;
    FOR_EACH (struct process, process, other->processes) {
        if (g_ptr_array_find(worse->processes, process, NULL))
            same_process = true;
        else
            g_ptr_array_add(worse->processes, process);
    }
    if (same_process && worse->by_count == other->by_count) {
        worse->per_step += other->per_step;
        worse->per_second += other->per_second;
        worse->stack_count += other->stack_count;
    }
    worse->bytes += other->bytes;
    worse->count += other->count;
    worse->lost_bytes += other->lost_bytes;
    worse->lost_count += other->lost_count;
    worse->severity += other->severity;
    worse->estimated |= other->estimated;
    finding_free(other);
}

static void merge_by(GPtrArray *findings, char *(*key_of)(const struct finding *), guint fewest)
{
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    FOR_EACH (struct finding, finding, findings) {
        char *key = key_of(finding);
        if (!key)
            key = g_strdup_printf("%p", (void *)finding);
        GPtrArray *group = g_hash_table_lookup(groups, key);
        if (group) {
            g_free(key);
        } else {
            g_hash_table_insert(groups, key, group = g_ptr_array_new());
            g_ptr_array_add(in_order, group);
        }
        g_ptr_array_add(group, finding);
    }
    g_ptr_array_set_size(findings, 0);
    FOR_EACH (GPtrArray, group, in_order) {
        struct finding *worst = group->pdata[0];
        FOR_EACH (struct finding, finding, group) {
            if (finding == worst || group->len < fewest) {
                g_ptr_array_add(findings, finding);
                continue;
            }
            if (key_of != by_culprit)
                g_ptr_array_add(worst->related, (void *)finding->trace.culprit);
            absorb(worst, finding);
        }
    }
    g_ptr_array_sort(findings, compare_severity);
}

static void rate_severity(GPtrArray *findings, const struct report *report)
{
    FOR_EACH (struct finding, finding, findings) {
        bool counted = resources[finding->resource].judged_by & MLEAK_BY_COUNT;
        finding->severity =
            fmax(finding->bytes / report->floor_bytes, counted ? finding->count / report->floor_count : 0);
    }
    /* What leaked threads hold shows as leaks of its own, but the threads are the cause. */
    FOR_EACH (struct finding, threads, findings) {
        if (threads->resource != MLEAK_THREAD)
            continue;
        FOR_EACH (struct finding, other, findings)
            if (other->resource != MLEAK_THREAD && other->off_main &&
                other->processes->pdata[0] == threads->processes->pdata[0])
                threads->severity += other->severity;
    }
}

void merge_findings(GPtrArray *findings, struct report *report)
{
    rate_severity(findings, report);
    g_ptr_array_sort(findings, compare_severity);
    merge_by(findings, by_culprit, 2);
    merge_by(findings, by_native_origin, MANY_LINES);
    FOR_EACH (struct finding, finding, findings)
        g_ptr_array_add(report->findings, finding);
}
