#include "reports/analysis/live_series.h"

#include <math.h>

enum {
    SNAPSHOTS_TO_EXPLAIN = 4, /* growth that has no keeper gets one more try */
    MOST_SNAPSHOTS = 6,       /* five weights in rising order come by chance once in 120 times */
    PARTS = 4,                /* of the readings of resident memory, each known by its lowest */
    LENGTH_JITTER = 2,        /* items that come and go as a queue is served */
    FLOORS_FOR_A_JUMP = 16    /* resident memory drifts, so a smaller rise counts only if it is steady */
};

/* Of the average pace, for each part of a steady rise. A shared processor changes its speed. */
static const double EVEN = 0.25;

/* Of a keeper's pace in one interval, for that in another. */
static const double ALIKE = 0.5;

/* The most by which one keeper's loss differs from the gain of another that takes its blocks. */
static const double SAME_PACE = 0.1;

/* Of a total's growth. With less than this in keepers, the rest is a leak of its own. */
static const double ALL_BUT_ERROR = 2 / 3.0;

/* Of resident growth. Allocators may waste the rest around the blocks. */
static const double ACCOUNTS_FOR = 0.5;

struct reading {
    double seconds, bytes;
};

void series_init(struct live_series *series, struct amounts least, double interval)
{
    *series = (struct live_series){least,
                                   interval,
                                   g_ptr_array_new_with_free_func((GDestroyNotify)live_snapshot_free),
                                   g_array_new(false, false, sizeof(struct reading)),
                                   g_array_new(false, false, sizeof(struct keeper_trend)),
                                   .needs_more = true};
}

void series_clear(struct live_series *series)
{
    g_ptr_array_unref(series->snapshots);
    g_array_unref(series->readings);
    g_array_unref(series->trends);
}

void series_add_resident(struct live_series *series, double seconds, double bytes)
{
    g_array_append_vals(series->readings, &((struct reading){seconds, bytes}), 1);
}

void trend_add_length(struct keeper_trend *trend, int64_t length)
{
    trend->lengths.was_gone |= length < 0;
    if (length < 0)
        return;
    trend->lengths.count++;
    trend->lengths.highest = MAX(trend->lengths.highest, length);
    trend->lengths.lowest = MIN(trend->lengths.lowest, length);
    trend->lengths.deepest_fall = MAX(trend->lengths.deepest_fall, trend->lengths.highest - length);
}

static const struct live_snapshot *snapshot_at(const struct live_series *series, guint index)
{
    return series->snapshots->pdata[index];
}

static bool has_same_name(const struct heap_keeper *one, const struct heap_keeper *other)
{
    for (guint i = 0; one->named == other->named && i < one->named; i++) {
        const struct heap_step *a = &g_array_index(one->path, struct heap_step, i),
                               *b = &g_array_index(other->path, struct heap_step, i);
        if (a->via != b->via || g_strcmp0(a->name, b->name) != 0 || g_strcmp0(a->scope, b->scope) != 0)
            return false;
    }
    return one->named == other->named;
}

/* The way to an object may change with what is running, and `total = total + loss` makes a new object. */
static const struct keeper_trend *past_of(const GArray *trends, const struct heap_keeper *keeper)
{
    const struct keeper_trend *best = NULL;
    for (guint i = 0, most = 0; i < trends->len; i++) {
        const struct keeper_trend *trend = &g_array_index(trends, struct keeper_trend, i);
        const struct heap_keeper *its = trend->suspect->keeper;
        guint likeness = 2 * has_same_name(its, keeper) +
                         (its->address == keeper->address && g_strcmp0(its->type, keeper->type) == 0);
        best = likeness > most ? trend : best;
        most = MAX(most, likeness);
    }
    return best;
}

static double net_gain(const struct suspect *before, const struct suspect *now, int resource)
{
    double gain = now->held.of[resource] - before->held.of[resource], added = now->added.of[resource];
    if (!now->is_estimate && !before->is_estimate)
        return gain;
    /* Two estimates of a large whole may differ by more than it has grown. */
    double items = (double)now->keeper->items, more_items = items - (double)before->keeper->items;
    if (before->keeper->items > 0 && more_items > 0)
        return fmax(fmin(gain, added), more_items / items * now->held.of[resource]);
    return gain >= added / 2 ? fmin(gain, added) : 0;
}

static double average_in(double average, unsigned count, double value)
{
    return (average * count + value) / (count + 1);
}

static void weigh_lengths(struct keeper_trend *trend, const struct keeper_trend *past, double seconds)
{
    const struct suspect *before = past->suspect, *now = trend->suspect;
    int64_t first = before->keeper->items, gain = now->keeper->items - first;
    bool was_followed = past->lengths.count && !past->lengths.was_gone && before->counted == now->counted;
    trend->items_per_second = average_in(past->items_per_second, past->intervals,
                                         first >= 0 && gain > 0 ? (double)gain / seconds : 0);
    trend->length_only_rose = (!past->intervals || past->length_only_rose) && was_followed && gain > 0 &&
                              past->lengths.deepest_fall <= MIN(MAX(LENGTH_JITTER, gain / 4), gain - 1);
    trend->was_emptied = past->was_emptied || (was_followed && past->lengths.lowest < first / 2);
}

static struct keeper_trend continue_trend(const struct live_series *series, const struct suspect *suspect,
                                          const struct keeper_trend *past, double seconds)
{
    int64_t items = suspect->keeper->items;
    struct amounts added = snapshot_at(series, series->snapshots->len - 1)->added;
    struct keeper_trend trend = {suspect, .lengths = {.highest = items, .lowest = items}};
    for (int resource = 0; past && resource < LIVE_RESOURCES; resource++) {
        double gain = net_gain(past->suspect, suspect, resource);
        double pace = gain / seconds, usual = past->per_second.of[resource];
        bool goes_on = past->resources >> resource & 1 && gain >= series->least.of[resource];
        trend.resources |= (unsigned)goes_on << resource;
        trend.is_uneven |=
            past->is_uneven || (goes_on && past->intervals && fmin(pace, usual) < ALIKE * fmax(pace, usual));
        trend.per_second.of[resource] = average_in(usual, past->intervals, fmax(pace, 0));
        trend.new_per_second.of[resource] = average_in(past->new_per_second.of[resource], past->intervals,
                                                       suspect->added.of[resource] / seconds);
    }
    if (trend.resources) {
        trend.intervals = past->intervals + 1;
        weigh_lengths(&trend, past, seconds);
        return trend;
    }
    trend = (struct keeper_trend){suspect, .lengths = {.highest = items, .lowest = items}};
    for (int resource = 0; resource < LIVE_RESOURCES; resource++)
        trend.resources |=
            (unsigned)(fmin(suspect->held.of[resource], added.of[resource]) >= series->least.of[resource])
            << resource;
    return trend;
}

/* By its troughs, as each step of a job comes and goes on top of them. */
static struct rise resident_rise(const GArray *readings)
{
    if (readings->len < PARTS)
        return (struct rise){0};
    struct reading troughs[PARTS];
    for (guint part = 0; part < PARTS; part++) {
        troughs[part] = g_array_index(readings, struct reading, readings->len * part / PARTS);
        for (guint i = readings->len * part / PARTS; i < readings->len * (part + 1) / PARTS; i++)
            troughs[part].bytes = fmin(troughs[part].bytes, g_array_index(readings, struct reading, i).bytes);
    }
    const struct reading *last = &troughs[PARTS - 1];
    struct rise rise = {(last->bytes - troughs->bytes) / (last->seconds - troughs->seconds),
                        .slowest = INFINITY};
    for (const struct reading *trough = troughs; trough < last; trough++)
        rise.slowest =
            fmin(rise.slowest, (trough[1].bytes - trough->bytes) / (trough[1].seconds - trough->seconds));
    rise.is_steady = rise.slowest > 0 && rise.slowest >= EVEN * rise.per_second;
    return rise;
}

/* Of the process's total, since keepers were first weighed. It is steady if every interval added enough. */
static struct rise total_rise(const struct live_series *series, int resource)
{
    guint count = series->snapshots->len;
    const struct live_snapshot *first = snapshot_at(series, count > 2),
                               *last = snapshot_at(series, count - 1);
    struct rise rise = {(last->total.of[resource] - first->total.of[resource]) /
                            (last->seconds - first->seconds),
                        INFINITY, true};
    for (guint i = 1; i < count; i++) {
        const struct live_snapshot *before = snapshot_at(series, i - 1), *now = snapshot_at(series, i);
        double gain = now->total.of[resource] - before->total.of[resource];
        rise.slowest = fmin(rise.slowest, gain / (now->seconds - before->seconds));
        rise.is_steady &= gain >= series->least.of[resource];
    }
    return rise;
}

bool trend_is_counted_twice(const struct live_series *series, const struct keeper_trend *trend)
{
    const struct suspect *suspect = trend->suspect;
    for (int outer = suspect->outer; outer != NO_SUSPECT; outer = trend_at(series, outer)->suspect->outer)
        if (trend_at(series, outer)->grows)
            return true;
    return suspect->rival != NO_SUSPECT && trend_at(series, suspect->rival)->grows;
}

static double explained(const struct live_series *series, int resource)
{
    double sum = 0;
    for (guint i = 0; i < series->trends->len; i++) {
        const struct keeper_trend *trend = trend_at(series, i);
        sum += trend->grows && !trend_is_counted_twice(series, trend) ? trend->per_second.of[resource] : 0;
    }
    return sum;
}

/* `text = text + line` makes the whole anew, so every snapshot may catch a second copy that has no keeper
 * yet.
 */
static double growth_of_copies(const struct live_series *series, int resource)
{
    double sum = 0;
    for (guint i = 0; i < series->trends->len; i++) {
        const struct keeper_trend *trend = trend_at(series, i);
        const struct suspect *suspect = trend->suspect;
        if (trend->grows && suspect->added.of[resource] >= ALL_BUT_ERROR * suspect->held.of[resource])
            sum += trend->per_second.of[resource];
    }
    return sum;
}

/* Snapshots may catch a buffer later in its cycle each time, and then the total rises with it. */
static double growth_of_emptied(const struct live_series *series, int resource)
{
    double sum = 0;
    for (guint i = 0; i < series->trends->len; i++) {
        const struct keeper_trend *trend = trend_at(series, i);
        if (trend->was_emptied && !trend->grows && !trend_is_counted_twice(series, trend))
            sum += trend->per_second.of[resource];
    }
    return sum;
}

static double outside_suspects(const struct live_snapshot *snapshot, int resource)
{
    double amount = snapshot->total.of[resource];
    for (guint i = 0; i < snapshot->suspects.all->len; i++) {
        const struct suspect *suspect = &g_array_index(snapshot->suspects.all, struct suspect, i);
        if (suspect->outer == NO_SUSPECT && suspect->rival == NO_SUSPECT)
            amount -= suspect->held.of[resource];
    }
    return amount;
}

/* Whether the total's rise is more than one temporary after another, each caught at a fuller moment. */
static bool rises_outside_suspects(const struct live_series *series, int resource, double per_second)
{
    const struct live_snapshot *first = snapshot_at(series, 1),
                               *last = snapshot_at(series, series->snapshots->len - 1);
    return outside_suspects(last, resource) - outside_suspects(first, resource) >=
           ACCOUNTS_FOR * per_second * (last->seconds - first->seconds);
}

/* What vouches for a resource's growth. A total swings with the very temporaries in question, so the heap has
 * resident memory instead, and the others must have risen through every snapshot that can be taken. */
static struct rise witness_for(const struct live_series *series, int resource)
{
    struct rise rise = resource == MLEAK_HEAP ? series->resident : total_rise(series, resource);
    rise.is_steady &= resource == MLEAK_HEAP || series->snapshots->len == MOST_SNAPSHOTS;
    return rise;
}

/* By more than other keepers account for. */
static bool process_grows_with(const struct live_series *series, const struct keeper_trend *trend,
                               bool steadily)
{
    for (int resource = 0; resource < LIVE_RESOURCES; resource++) {
        struct rise rise = witness_for(series, resource);
        double others = trend_is_counted_twice(series, trend) ? 0 : explained(series, resource);
        if (trend->resources >> resource & 1 && (rise.is_steady || !steadily) &&
            rise.per_second - others >= ACCOUNTS_FOR * trend->per_second.of[resource])
            return true;
    }
    return false;
}

/* A leaked block that lies where a temporary did passes for old, so the opposite proves nothing. */
static bool gains_new_blocks(const struct keeper_trend *trend, double share)
{
    for (int resource = 0; resource < LIVE_RESOURCES; resource++)
        if (trend->resources >> resource & 1 &&
            trend->new_per_second.of[resource] >= share * trend->per_second.of[resource])
            return true;
    return false;
}

/* Whether it only gets what another keeper has too, or gives up, as in done.append(todo.pop()). */
static bool takes_over(const struct live_series *series, const struct keeper_trend *trend)
{
    if (!trend->intervals || gains_new_blocks(trend, SAME_PACE))
        return false;
    int rival = trend->suspect->rival;
    if (rival != NO_SUSPECT)
        return !trend_at(series, rival)->intervals;
    double now = snapshot_at(series, series->snapshots->len - 1)->seconds,
           gain = trend->per_second.of[MLEAK_HEAP];
    for (guint i = 0; i < series->trends->len; i++) {
        const struct keeper_trend *other = trend_at(series, i);
        double lost = other->first_seen.bytes - other->suspect->held.of[MLEAK_HEAP];
        if (lost > 0 && fabs(lost / (now - other->first_seen.seconds) - gain) <= SAME_PACE * gain)
            return true;
    }
    return false;
}

static bool has_own_witness(const struct keeper_trend *trend)
{
    return trend->length_only_rose ||
           (trend->intervals >= MOST_SNAPSHOTS - 2 && !trend->was_emptied && !trend->is_uneven);
}

static void judge_trends(struct live_series *series)
{
    struct keeper_trend *first = (struct keeper_trend *)series->trends->data,
                        *end = first + series->trends->len;
    for (struct keeper_trend *trend = first; trend < end; trend++)
        trend->grows = has_own_witness(trend) && gains_new_blocks(trend, ACCOUNTS_FOR);
    /* The longest-standing first, lest a temporary take the credit for a leak's rise. */
    for (guint intervals = series->snapshots->len; intervals; intervals--) {
        for (struct keeper_trend *trend = first; trend < end; trend++) {
            bool is_regular = !trend->was_emptied && intervals >= (trend->is_uneven ? MOST_SNAPSHOTS - 2 : 2);
            if (!trend->grows && trend->intervals == intervals && (has_own_witness(trend) || is_regular) &&
                !takes_over(series, trend))
                trend->grows = process_grows_with(series, trend, !has_own_witness(trend));
        }
    }
}

/* One that has gained in at least so many intervals, and is still in doubt. */
static bool has_open_trend(const struct live_series *series, unsigned intervals)
{
    for (guint i = 0; i < series->trends->len; i++) {
        const struct keeper_trend *trend = trend_at(series, i);
        if (trend->resources && trend->intervals >= intervals && !trend->grows && !trend->was_emptied &&
            !takes_over(series, trend))
            return true;
    }
    return false;
}

/* Each thread takes a stack and some blocks that nothing leads to, which are no second leak. */
static bool threads_grow(const struct live_series *series)
{
    return total_rise(series, MLEAK_THREAD).is_steady;
}

/* Returns whether any total has grown, with no keeper to account for it. */
static bool judge_totals(struct live_series *series)
{
    bool grows = false;
    guint count = series->snapshots->len;
    for (int resource = 0; resource < LIVE_RESOURCES; resource++) {
        struct rise total = total_rise(series, resource), witness = witness_for(series, resource);
        double kept = explained(series, resource), emptied = growth_of_emptied(series, resource);
        double rest = total.per_second - kept - emptied;
        bool is_unkept =
            total.is_steady &&
            kept + emptied + growth_of_copies(series, resource) < ALL_BUT_ERROR * total.slowest &&
            (resource != MLEAK_HEAP || !threads_grow(series));
        bool is_witnessed = witness.is_steady && witness.per_second >= ACCOUNTS_FOR * rest;
        /* A keeper that is still in doubt may yet account for it, and a buffer has a copy while it grows. */
        bool is_sure = count == MOST_SNAPSHOTS ||
                       (count >= SNAPSHOTS_TO_EXPLAIN && is_witnessed && !kept &&
                        !has_open_trend(series, 1) && rises_outside_suspects(series, resource, rest));
        series->unkept.of[resource] = is_unkept && is_sure ? rest : 0;
        grows |= is_unkept && !is_sure;
    }
    return grows;
}

static void judge_resident(struct live_series *series)
{
    double rise = series->resident.per_second, least = series->least.of[MLEAK_HEAP], known = 0;
    double seconds =
        snapshot_at(series, series->snapshots->len - 1)->seconds - snapshot_at(series, 0)->seconds;
    for (int resource = MLEAK_HEAP; resource <= MLEAK_MAPPING; resource++)
        known += explained(series, resource) + series->unkept.of[resource];
    bool counts = series->resident.is_steady ? (rise - known) * series->interval >= least
                                             : (rise - known) * seconds >= 2 * FLOORS_FOR_A_JUMP * least;
    series->unexplained = counts && known < ACCOUNTS_FOR * rise && !threads_grow(series) ? rise - known : 0;
}

void series_add_snapshot(struct live_series *series, struct live_snapshot *snapshot)
{
    g_ptr_array_add(series->snapshots, snapshot);
    guint count = series->snapshots->len;
    if (count == 1)
        return;
    g_autoptr(GArray) past = series->trends;
    series->trends = g_array_new(false, false, sizeof(struct keeper_trend));
    for (guint i = 0; i < snapshot->suspects.all->len; i++) {
        const struct suspect *suspect = &g_array_index(snapshot->suspects.all, struct suspect, i);
        const struct keeper_trend *before = past_of(past, suspect->keeper);
        struct keeper_trend trend = continue_trend(
            series, suspect, before, snapshot->seconds - snapshot_at(series, count - 2)->seconds);
        trend.first_seen.seconds = before ? before->first_seen.seconds : snapshot->seconds;
        trend.first_seen.bytes = before ? before->first_seen.bytes : suspect->held.of[MLEAK_HEAP];
        g_array_append_val(series->trends, trend);
    }
    series->resident = resident_rise(series->readings);
    judge_trends(series);
    bool has_open_total = judge_totals(series);
    judge_resident(series);
    /* In a busy job some keeper has always just gained. That is waited for only if it may explain a rise. */
    bool may_be_explained =
        series->unexplained && (count < SNAPSHOTS_TO_EXPLAIN || has_open_trend(series, 1));
    series->needs_more =
        count < MOST_SNAPSHOTS && (has_open_trend(series, count - 2) || has_open_total || may_be_explained);
}
