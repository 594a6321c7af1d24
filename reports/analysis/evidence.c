#include "reports/analysis/evidence.h"

#include <math.h>

enum { FEWEST_BLOCKS = 4 };

static const double MINOR_SHARE = 0.1;

/* A finding's growth, in the unit of a snapshot's amounts. */
struct leak {
    const struct axis *axis;
    bool by_count;
    GHashTable *sites; /* id -> site, of those that took part in it */
    struct curve level;
    size_t start, end; /* the points between which it was steady */
    double least;      /* that a snapshot must have seen */
};

static const double *values(const struct leak *leak, const struct curves *curves)
{
    return leak->by_count ? curves->count.value : curves->bytes.value;
}

/* The first point from `seconds` on, within the growth. */
static size_t point_after(const struct leak *leak, double seconds)
{
    size_t point = 0;
    while (point < leak->end && leak->axis->seconds[point] < seconds)
        point++;
    return point;
}

static double rise_of(const struct leak *leak, const struct curves *curves)
{
    return values(leak, curves)[leak->end] - values(leak, curves)[leak->start];
}

/* A window that one stack fills and another refills makes the second grow, while the line stays level. If
 * most of the line's growth comes after that, the start moves there. */
static void skip_replacement(struct leak *leak, GPtrArray *sites, const struct curves *all)
{
    struct curves replaced = {0};
    FOR_EACH (const struct site, site, sites) {
        struct curves own = {0};
        add_site_curves(leak->axis, site, &own);
        if (rise_of(leak, &own) <= 0)
            add_site_curves(leak->axis, site, &replaced);
    }
    const double *old = values(leak, &replaced), *line = values(leak, all);
    size_t full = leak->start;
    for (size_t i = leak->start; i <= leak->end; i++)
        full = old[i] > old[full] ? i : full;
    size_t gone = full;
    while (old[gone] > old[leak->end])
        gone++;
    /* A point is its epoch's low, so a rise shows one point later than the fall that goes with it. */
    gone = MIN(gone + 1, leak->end);
    double fall = old[full] - old[gone], whole = rise_of(leak, all);
    if (fall >= whole / 4 && fabs(line[gone] - line[full]) < fall / 2 &&
        line[leak->end] - line[gone] >= whole / 2)
        leak->start = gone;
}

/* A window's level wanders as it turns over, and more so if it is sampled. It ends above its start half of
 * the time. */
static bool takes_part(const struct leak *leak, const struct curves *own, double whole)
{
    double rise = rise_of(leak, own), before = values(leak, own)[leak->start];
    if (rise <= 0 || rise > whole / 2)
        return rise > 0;
    /* The error of as much as it began with, at either end. */
    const double *variance = own->bytes.variance;
    double error =
        leak->by_count ? 0 : sqrt(variance[leak->start] + variance[leak->end] * before / (before + rise));
    return rise > fmax(STANDARD_ERRORS * error, MINOR_SHARE * fmin(before, whole));
}

static void measure_leak(const struct judge *judge, const struct finding *finding, GPtrArray *sites,
                         struct leak *leak)
{
    struct curves all = {0};
    leak->axis = &judge->phases->work;
    leak->by_count = resources[((struct site *)sites->pdata[0])->resource].judged_by == MLEAK_BY_COUNT;
    FOR_EACH (const struct site, site, sites)
        add_site_curves(leak->axis, site, &all);
    for (size_t i = 0; i < leak->axis->count; i++)
        leak->end = values(leak, &all)[i] > values(leak, &all)[leak->end] ? i : leak->end;
    leak->start = point_after(leak, finding->steady_from);
    skip_replacement(leak, sites, &all);
    /* A line's other stacks hold its temporaries and what it set up once, which have keepers of their own. */
    FOR_EACH (struct site, site, sites) {
        struct curves own = {0};
        add_site_curves(leak->axis, site, &own);
        if (!takes_part(leak, &own, rise_of(leak, &all)))
            continue;
        g_hash_table_insert(leak->sites, GUINT_TO_POINTER(site->id), site);
        for (size_t i = 0; i < leak->axis->count; i++) {
            leak->level.value[i] += values(leak, &own)[i];
            leak->level.variance[i] += leak->by_count ? 0 : own.bytes.variance[i];
        }
    }
    /* The newest block is in the variables that are working on it, too. A buffer that grows is only one. */
    double blocks = all.count.value[leak->end];
    double few = blocks >= FEWEST_BLOCKS * 4 ? FEWEST_BLOCKS * leak->level.value[leak->end] / blocks : 0;
    leak->least = fmax(few, (leak->by_count ? judge->floor_count : judge->floor_bytes) / 4);
}

static double amount_in(const struct leak *leak, struct portions portions)
{
    double sum = 0;
    for (size_t i = 0; i < portions.count; i++)
        if (g_hash_table_contains(leak->sites, GUINT_TO_POINTER(portions.items[i].site)))
            sum += portions.items[i].amount;
    return sum;
}

/* A batch that lasts for several epochs shows in their lows. The last may be as large as any before it. */
static double stayed_from(const struct leak *leak, const double *level, size_t point)
{
    double highest = 0, largest_fall = 0, least = level[point];
    for (size_t i = leak->start; i <= leak->end; i++) {
        highest = fmax(highest, level[i]);
        largest_fall = fmax(largest_fall, highest - level[i]);
        least = i > point ? fmin(least, level[i]) : least;
    }
    return fmin(least, level[leak->end] - largest_fall);
}

/* The part of `seen` that came with the steady growth and stayed. 0 if that is too little to speak for it. */
static double growth_seen(const struct leak *leak, const struct snapshot *snapshot, double seen)
{
    struct curves curves = {0};
    for (size_t i = 0; i < snapshot->sites.count; i++) {
        const struct site *site =
            g_hash_table_lookup(leak->sites, GUINT_TO_POINTER(snapshot->sites.items[i].site));
        if (site)
            add_site_curves(leak->axis, site, &curves);
    }
    const double *looked_at = values(leak, &curves), *all = leak->level.value;
    size_t next = point_after(leak, (double)snapshot->wall_ns / 1e9), previous = next - (next > 0);
    double whole = all[leak->end] - all[leak->start];
    double grown = fmin(seen, stayed_from(leak, looked_at, next)) - stayed_from(leak, looked_at, leak->start);
    bool has_main_sites = looked_at[previous] >= all[previous] / 2 &&
                          looked_at[leak->end] - looked_at[leak->start] >= whole / 4;
    return has_main_sites && grown >= fmin(leak->least, whole / 2) && grown >= fmin(seen / 3, whole / 2)
               ? grown
               : 0;
}

/* Keepers of one name, such as each layer's cache, make one claim. Returns the sum of all. */
static double gather_claims(const struct leak *leak, const struct snapshot *snapshot, GArray *claims)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    double sum = 0;
    for (size_t i = 0; i < snapshot->keeper_count; i++) {
        struct claim claim = {&snapshot->keepers[i], amount_in(leak, snapshot->keepers[i].holds)};
        if (!claim.amount)
            continue;
        sum += claim.amount;
        char *identity = keeper_identity(claim.keeper);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, identity));
        if (place)
            g_array_index(claims, struct claim, place - 1).amount += claim.amount;
        else
            place = g_array_append_val(claims, claim)->len;
        g_hash_table_insert(places, identity, GUINT_TO_POINTER(place));
    }
    return sum;
}

/* Returns the sum of those that remain. */
static double drop_claims_below(GArray *claims, double least)
{
    double sum = 0;
    for (guint i = claims->len; i--;) {
        double amount = g_array_index(claims, struct claim, i).amount;
        if (amount < least)
            g_array_remove_index(claims, i);
        else
            sum += amount;
    }
    return sum;
}

static bool gave_up(enum mleak_unkept reason)
{
    return reason == MLEAK_UNKEPT_WEAK_EVIDENCE || reason == MLEAK_UNKEPT_TOO_LARGE ||
           reason == MLEAK_UNKEPT_ALLOCATOR;
}

struct unkept_sums {
    double all, by_reason[MLEAK_UNKEPT_COUNT];
    const char **types[MLEAK_UNKEPT_COUNT]; /* of the largest entry */
};

static struct unkept_sums sum_unkept(const struct leak *leak, const struct snapshot *snapshot)
{
    struct unkept_sums sums = {0};
    double largest[MLEAK_UNKEPT_COUNT] = {0};
    for (size_t i = 0; i < snapshot->unkept_count; i++) {
        const struct unkept *unkept = &snapshot->unkept[i];
        double amount = amount_in(leak, unkept->holds);
        sums.all += amount;
        sums.by_reason[unkept->reason] += amount;
        if (amount > largest[unkept->reason])
            largest[unkept->reason] = amount, sums.types[unkept->reason] = unkept->types;
    }
    return sums;
}

/* Returns how much the snapshot's answer accounts for, or 0 if it has none. Whatever is not known to be
 * growth is `doubtful`: a keeper or a reason that has no more than that may have none of the leak. */
static double read_snapshot(const struct leak *leak, double grown, struct evidence *evidence)
{
    double doubtful = evidence->seen - grown, enough = doubtful + grown / 2;
    struct unkept_sums unkept = sum_unkept(leak, evidence->snapshot);
    /* Keepers may have the same blocks, so their sum says less than what was left over does. */
    double reached = fmax(evidence->seen - unkept.all, 0);
    double kept = fmin(gather_claims(leak, evidence->snapshot, evidence->claims), reached);
    double by_large = fmin(drop_claims_below(evidence->claims, MINOR_SHARE * grown), reached);
    double named = fmin(drop_claims_below(evidence->claims, doubtful + MINOR_SHARE * grown), reached);
    if (named >= enough)
        return named;
    g_array_set_size(evidence->claims, 0);
    unkept.by_reason[MLEAK_UNKEPT_SCATTERED] += kept - by_large;
    enum mleak_unkept reason = MLEAK_UNKEPT_WEAK_EVIDENCE;
    for (int other = 0; other < MLEAK_UNKEPT_COUNT; other++)
        reason = unkept.by_reason[other] > unkept.by_reason[reason] ? (enum mleak_unkept)other : reason;
    if (by_large >= enough)
        evidence->why_not.reason = NO_KEEPER_TOO_EARLY;
    else if (gave_up(reason) || unkept.by_reason[reason] >= enough)
        evidence->why_not = (struct no_keeper){no_keeper_for(reason), unkept.types[reason]};
    else
        evidence->why_not.reason = NO_KEEPER_WEAK_EVIDENCE;
    return !gave_up(reason) && unkept.by_reason[reason] >= enough ? unkept.by_reason[reason] : 0;
}

/* A cache's keys grow with its values, and may be too small to call for a snapshot of their own. To show that
 * they have a bound, a glimpse will do. */
static void glimpse_bound(const struct judge *judge, const struct leak *leak, struct evidence *evidence)
{
    for (guint i = judge->image->snapshots->len; i--;) {
        const struct snapshot *snapshot = judge->image->snapshots->pdata[i];
        double seen = amount_in(leak, snapshot->sites), bounded = 0;
        g_autoptr(GArray) claims = g_array_new(false, false, sizeof(struct claim));
        if (seen < NEGLIGIBLE * leak->level.value[leak->end] || !gather_claims(leak, snapshot, claims))
            continue;
        drop_claims_below(claims, MINOR_SHARE * seen);
        for (const struct claim *claim = (struct claim *)claims->data;
             claim < (struct claim *)claims->data + claims->len; claim++)
            bounded += claim->keeper->bound >= 0 ? claim->amount : 0;
        if (bounded < NEARLY_ALL * seen)
            return;
        g_array_unref(evidence->claims);
        *evidence = (struct evidence){snapshot, seen, .claims = g_steal_pointer(&claims)};
        return;
    }
}

static const struct seen_keeper *glimpse_keeper(const struct judge *judge, const struct leak *leak)
{
    for (guint i = judge->image->snapshots->len; i--;) {
        const struct snapshot *snapshot = judge->image->snapshots->pdata[i];
        double seen = amount_in(leak, snapshot->sites);
        for (size_t j = 0; j < snapshot->keeper_count; j++)
            if (amount_in(leak, snapshot->keepers[j].holds) > seen / 2)
                return &snapshot->keepers[j];
        if (seen > 0)
            break;
    }
    return NULL;
}

/* What tidies up after a leak may gather it all, and so look like its keeper. */
static bool is_in_teardown(const struct judge *judge, const struct snapshot *snapshot)
{
    const struct axis *work = &judge->phases->work;
    double seconds = (double)snapshot->wall_ns / 1e9;
    FOR_EACH (const struct loop, loop, judge->image->loops)
        if (loop->stack->shows & SHOWS_TEARDOWN && loop->runs == 1 &&
            seconds >= work->seconds[MAX(epoch_of(work, loop->first_tick), 1) - 1] &&
            seconds <= work->seconds[epoch_of(work, loop->last_tick) + 1])
            return true;
    return false;
}

/* Where blocks replace each other, the sampled level wanders, and may do so upwards. */
static bool was_level_after(const struct leak *leak, const struct snapshot *snapshot)
{
    size_t then = point_after(leak, (double)snapshot->wall_ns / 1e9);
    const double *x = leak->axis->x;
    const struct curve *level = &leak->level;
    return x[then] - x[leak->start] < NEARLY_ALL * (x[leak->end] - x[leak->start]) &&
           level->value[leak->end] - level->value[then] <
               STANDARD_ERRORS * sqrt(level->variance[leak->end] + level->variance[then]);
}

static void choose_among(GPtrArray *snapshots, const struct judge *judge, const struct leak *leak,
                         double least, struct evidence *best)
{
    double most = least;
    FOR_EACH (const struct snapshot, snapshot, snapshots) {
        if (most > least && is_in_teardown(judge, snapshot))
            continue;
        double seen = amount_in(leak, snapshot->sites), grown = growth_seen(leak, snapshot, seen);
        if (grown <= 0)
            continue;
        struct evidence evidence = {snapshot, seen,
                                    .claims = g_array_new(false, false, sizeof(struct claim))};
        double explained = read_snapshot(leak, grown, &evidence);
        g_array_unref(explained >= most ? best->claims : evidence.claims);
        if (explained >= most)
            *best = evidence, most = explained;
    }
}

struct evidence weigh_snapshots(const struct judge *judge, const struct finding *finding, GPtrArray *sites)
{
    struct evidence best = {.claims = g_array_new(false, false, sizeof(struct claim))};
    if (!judge->image->snapshots->len && !judge->image->censuses->len)
        return best;
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    struct leak leak = {.sites = by_id};
    measure_leak(judge, finding, sites, &leak);
    choose_among(judge->image->snapshots, judge, &leak, 0, &best);
    /* A census names keepers less exactly, and has no reason to give if it finds none. */
    if (!best.claims->len)
        choose_among(judge->image->censuses, judge, &leak, 1, &best);
    if (!best.claims->len)
        glimpse_bound(judge, &leak, &best);
    best.glimpsed = best.snapshot ? NULL : glimpse_keeper(judge, &leak);
    best.was_level_after = best.snapshot && was_level_after(&leak, best.snapshot);
    return best;
}
