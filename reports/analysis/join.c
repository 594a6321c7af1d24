#include "reports/analysis/join.h"

#include <math.h>

int compare_severity(gconstpointer first, gconstpointer second)
{
    const struct finding *one = *(struct finding *const *)first, *other = *(struct finding *const *)second;
    if ((one->kind == KIND_LEAK) != (other->kind == KIND_LEAK))
        return one->kind == KIND_LEAK ? -1 : 1;
    return (one->severity < other->severity) - (one->severity > other->severity);
}

/* Among the first `count`. */
static struct keeper **find_keeper(GPtrArray *keepers, guint count, const struct keeper *like,
                                   bool same_process)
{
    struct keeper **alias = NULL, **first = (struct keeper **)keepers->pdata;
    for (guint i = 0; i < count; i++) {
        if (strcmp(first[i]->identity, like->identity) == 0)
            return &first[i];
        if (!alias && keeper_is_alias(first[i]->seen, like->seen, same_process))
            alias = &first[i];
    }
    return alias;
}

/* Frees one of the two, and returns the other. */
static struct keeper *unite(struct keeper *known, struct keeper *other)
{
    bool is_self = keeper_is_named_by_self(known->seen);
    struct keeper *kept = is_self ? other : known, *dropped = is_self ? known : other;
    kept->share = fmin(known->share + other->share, 1);
    if (!kept->line.culprit) {
        struct trace none = kept->line;
        kept->line = dropped->line;
        dropped->line = none;
    }
    keeper_free(dropped);
    return kept;
}

/* `part` is how much of the two together the other is. */
static void take_keepers(struct finding *worse, struct finding *other, double part, bool same_process)
{
    FOR_EACH (struct keeper, keeper, worse->keepers)
        keeper->share *= 1 - part;
    for (guint count = worse->keepers->len; other->keepers->len;) {
        struct keeper *keeper = g_ptr_array_steal_index(other->keepers, 0);
        struct keeper **known = find_keeper(worse->keepers, count, keeper, same_process);
        keeper->share *= part;
        if (known)
            *known = unite(*known, keeper);
        else
            g_ptr_array_add(worse->keepers, keeper);
    }
    if (!worse->no_keeper.reason)
        worse->no_keeper = other->no_keeper;
}

static double part_for_keepers(const struct finding *worse, const struct finding *other)
{
    /* What is known of a line in one process holds for those in which nothing is. */
    if (!worse->ids->len && (!worse->keepers->len || !other->keepers->len))
        return other->keepers->len > 0;
    double sum = amount_of(worse, worse) + amount_of(other, worse);
    return sum > 0 ? amount_of(other, worse) / sum : 0;
}

static void take_lines(struct finding *worse, const struct finding *other)
{
    g_array_append_vals(worse->lines, other->lines->data, other->lines->len);
    FOR_EACH (const char, id, other->ids)
        g_ptr_array_add(worse->ids, g_strdup(id));
}

/* `processes` is the set of the worse one's. */
static void absorb(struct finding *worse, GHashTable *processes, struct finding *other)
{
    bool same_process = false;
    FOR_EACH (struct process, process, other->processes) {
        if (g_hash_table_add(processes, process))
            g_ptr_array_add(worse->processes, process);
        else
            same_process = true;
    }
    if (same_process && worse->by_count == other->by_count) {
        /* The other's steps may be of another loop. */
        worse->per_step += worse->step.kind == other->step.kind && worse->step.loop == other->step.loop
                               ? other->per_step
                           : worse->per_second > 0 ? worse->per_step * other->per_second / worse->per_second
                                                   : 0;
        worse->per_second += other->per_second;
        worse->stack_count += other->stack_count;
        for (size_t i = 0; i < CURVE_POINTS; i++)
            worse->curve[i] += other->curve[i];
    }
    take_keepers(worse, other, part_for_keepers(worse, other), same_process);
    take_lines(worse, other);
    worse->bytes += other->bytes;
    worse->count += other->count;
    worse->full_bytes += other->full_bytes;
    worse->lost_bytes += other->lost_bytes;
    worse->lost_count += other->lost_count;
    worse->severity += other->severity;
    worse->estimated |= other->estimated;
    worse->unobserved |= other->unobserved;
    finding_free(other);
}

void join_findings(GPtrArray *group)
{
    struct finding *worst = group->pdata[0];
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    FOR_EACH (struct process, process, worst->processes)
        g_hash_table_add(processes, process);
    for (guint i = 1; i < group->len; i++)
        absorb(worst, processes, group->pdata[i]);
    g_ptr_array_set_size(group, 1);
}

void join_other_resource(struct finding *worse, struct finding *other)
{
    /* Shares stay those of the worse one's resource. */
    take_keepers(worse, other, 0, g_ptr_array_find(worse->processes, other->processes->pdata[0], NULL));
    take_lines(worse, other);
    g_ptr_array_add(worse->also, other);
}
