#include "reports/analysis/merge.h"

#include "reports/analysis/join.h"
#include "reports/gate/baseline.h"
#include "reports/gate/identity.h"

#include <math.h>

/* Two or three lines that share native code may well be separate mistakes. */
enum { MANY_LINES = 4 };

static char *identity(const struct finding *finding, const struct location *location)
{
    const struct frame *frame = location ? location->frame : NULL;
    if (location && location->path)
        return g_strdup_printf("%d %d %d %d %s:%u", finding->excuse, finding->kind, finding->reason,
                               finding->resource, location->path, location->line);
    return g_strdup_printf("%d %d %d %d %s+%" G_GINT64_MODIFIER "x", finding->excuse, finding->kind,
                           finding->reason, finding->resource,
                           frame && frame->module ? frame->module->path : "", frame ? frame->address : 0);
}

static char *by_culprit(const struct finding *finding)
{
    return identity(finding, finding->trace.culprit);
}

static char *by_small_loss(const struct finding *finding)
{
    return finding->cause == CAUSE_SMALL_LOSS
               ? g_strdup_printf("%d %p", finding->excuse, (void *)finding->suppression)
               : NULL;
}

static char *by_native_origin(const struct finding *finding)
{
    if (finding->kind == KIND_ACCUMULATION)
        return NULL;
    FOR_EACH (const struct location, location, finding->trace.stack) {
        if (location->frame->python || finding->cause == CAUSE_SMALL_LOSS)
            break;
        if (location->kind != CODE_PLUMBING)
            return identity(finding, location);
    }
    return NULL;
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
        if (group->len >= fewest)
            join_findings(group);
        FOR_EACH (struct finding, finding, group)
            g_ptr_array_add(findings, finding);
    }
    g_ptr_array_sort(findings, compare_severity);
}

/* One object often holds a handle of several kinds, and a few either way must not decide their order. So the
 * kind that tends to own the others weighs more: a thread or a segment, then a descriptor, then a mapping. */
static double weight_of_handle(enum mleak_resource resource)
{
    switch (resource) {
    case MLEAK_THREAD:
    case MLEAK_SHM:
        return 2;
    case MLEAK_MAPPING:
        return 0.5;
    default:
        return resources[resource].judged_by & MLEAK_BY_COUNT ? 1 : 0;
    }
}

static void rate_severity(GPtrArray *findings, const struct report *report)
{
    FOR_EACH (struct finding, finding, findings)
        finding->severity = fmax(finding->bytes / report->floor_bytes,
                                 weight_of_handle(finding->resource) * finding->count / report->floor_count);
    /* What leaked threads hold shows as leaks of its own, but the threads are the cause. */
    g_autoptr(GHashTable) off_main =
        g_hash_table_new_full(NULL, NULL, NULL, g_free); /* process -> severity */
    FOR_EACH (struct finding, finding, findings) {
        double *sum = g_hash_table_lookup(off_main, finding->processes->pdata[0]);
        if (!sum)
            g_hash_table_insert(off_main, finding->processes->pdata[0], sum = g_new0(double, 1));
        *sum += finding->resource != MLEAK_THREAD && finding->off_main ? finding->severity : 0;
    }
    FOR_EACH (struct finding, finding, findings)
        if (finding->resource == MLEAK_THREAD)
            finding->severity += *(double *)g_hash_table_lookup(off_main, finding->processes->pdata[0]);
}

void merge_findings(GPtrArray *findings, struct suppressions *suppressions, GPtrArray *baseline,
                    struct report *report)
{
    rate_severity(findings, report);
    g_ptr_array_sort(findings, compare_severity);
    merge_by(findings, by_culprit, 2);
    FOR_EACH (struct finding, finding, findings) {
        struct allocating_line line = {finding->trace.culprit,   finding->trace.source,
                                       finding->request.culprit, finding->resource,
                                       .bytes = finding->bytes,  .count = finding->count};
        g_array_append_val(finding->lines, line);
        g_ptr_array_add(finding->ids, identify(finding));
        /* Not process by process, as some may have had no snapshot. */
        const struct suppression *entry =
            suppressions ? suppressions_match_keepers(suppressions, finding->keepers) : NULL;
        if (entry && !finding->excuse)
            finding->excuse = EXCUSE_SUPPRESSION, finding->suppression = entry;
    }
    /* Line by line, before a new one can be joined to those that are known. */
    if (baseline)
        apply_baseline(baseline, findings, report);
    merge_by(findings, by_small_loss, 2);
    merge_by(findings, by_native_origin, MANY_LINES);
    FOR_EACH (struct finding, finding, findings)
        g_ptr_array_add(finding->kind == KIND_ACCUMULATION ? report->accumulations
                        : finding->excuse                  ? report->excused
                                                           : report->findings,
                        finding);
}
