/* The highest peaks of two runs, and the lines by which they differ. */
#include "reports/analysis/axis.h"
#include "reports/analysis/compare.h"

#include <math.h>

#define LEAST_DIFFERENCE 0.1 /* of the higher; two runs of one job differ by less */
#define MINOR_SHARE 0.05     /* of the difference */

static const struct peak *highest_peak(const struct report *report, enum mleak_place place)
{
    const struct peak *highest = NULL;
    FOR_EACH (const struct peak, peak, report->peaks)
        if (peak->place == place && (!highest || peak->bytes > highest->bytes))
            highest = peak;
    return highest;
}

/* Edits move lines, and the runs may be from two folders. */
static bool is_same_statement(const struct trace *one, const struct trace *other)
{
    const struct location *at = one->culprit, *other_at = other->culprit;
    if (!at || !other_at || g_strcmp0(at->function, other_at->function) != 0)
        return false;
    if (!at->file || !other_at->file)
        return !at->file && !other_at->file &&
               (at->function || at->frame->address == other_at->frame->address);
    return strcmp(last_part(at->file), last_part(other_at->file)) == 0 &&
           (one->source && other->source ? strcmp(one->source, other->source) == 0
                                         : at->line == other_at->line);
}

static double gap_between(const struct line_pair *pair)
{
    return fabs((pair->in[0] ? pair->in[0]->bytes : 0) - (pair->in[1] ? pair->in[1]->bytes : 0));
}

static int by_gap(gconstpointer first, gconstpointer second)
{
    double one = gap_between(first), other = gap_between(second);
    return compare_numbers(&other, &one);
}

static void add_line(GArray *lines, int side, const struct peak_line *line)
{
    for (guint i = 0; side && i < lines->len; i++) {
        struct line_pair *pair = &g_array_index(lines, struct line_pair, i);
        if (!pair->in[1] && is_same_statement(&pair->in[0]->trace, &line->trace)) {
            pair->in[1] = line;
            return;
        }
    }
    struct line_pair pair = {0};
    pair.in[side] = line;
    g_array_append_val(lines, pair);
}

static void pair_lines(struct peak_pair *pair, double least)
{
    for (int side = 0; side < 2; side++)
        if (pair->in[side])
            FOR_EACH (const struct peak_line, line, pair->in[side]->holders)
                add_line(pair->lines, side, line);
    g_array_sort(pair->lines, by_gap);
    guint kept = 0;
    while (kept < pair->lines->len &&
           gap_between(&g_array_index(pair->lines, struct line_pair, kept)) > least)
        kept++;
    g_array_set_size(pair->lines, kept);
}

static void peak_pair_free(struct peak_pair *pair)
{
    g_array_unref(pair->lines);
    g_free(pair);
}

GPtrArray *pair_peaks(const struct report *first, const struct report *second)
{
    GPtrArray *pairs = g_ptr_array_new_with_free_func((GDestroyNotify)peak_pair_free);
    for (int place = 0; place < MLEAK_PLACE_COUNT; place++) {
        const struct peak *one = highest_peak(first, place), *other = highest_peak(second, place);
        if (!one && !other)
            continue;
        double bytes[] = {one ? one->bytes : 0, other ? other->bytes : 0}, gap = fabs(bytes[0] - bytes[1]);
        struct peak_pair *pair = g_new(struct peak_pair, 1);
        *pair =
            (struct peak_pair){{one, other}, .lines = g_array_new(false, false, sizeof(struct line_pair))};
        pair->differs = gap > fmax(LEAST_DIFFERENCE * fmax(bytes[0], bytes[1]), first->accumulation_floor);
        if (pair->differs)
            pair_lines(pair, fmax(MINOR_SHARE * gap, first->floor_bytes));
        g_ptr_array_add(pairs, pair);
    }
    return pairs;
}
