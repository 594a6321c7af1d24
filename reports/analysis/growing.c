/* Finds the groups of sites that kept growing. */
#include "reports/analysis/groups.h"
#include "reports/analysis/judge.h"

#include <math.h>

enum { FEWEST_NEW_MAPPINGS = 3, FEWEST_RESIZES = 5 };

struct candidate {
    struct judge *judge;
    enum mleak_resource resource;
    struct curves total; /* of the whole resource */
    struct curves group;
    struct growth growth;
    bool by_count;
};

static bool is_unblamed(const struct judge *judge, const struct site *site, enum mleak_resource resource)
{
    return site->resource == resource && !site->is_startup && !site->is_overflow &&
           !g_hash_table_contains(judge->blamed, site);
}

static GPtrArray *unblamed_sites(const struct judge *judge, enum mleak_resource resource)
{
    GPtrArray *sites = g_ptr_array_new();
    FOR_EACH (struct site, site, judge->image->sites)
        if (is_unblamed(judge, site, resource))
            g_ptr_array_add(sites, site);
    return sites;
}

static void sum_curves(const struct judge *judge, GPtrArray *sites, struct curves *sum)
{
    memset(sum, 0, sizeof *sum);
    FOR_EACH (struct site, site, sites)
        add_site_curves(&judge->axis, site, sum);
}

void total_curves(const struct judge *judge, enum mleak_resource resource, struct curves *total)
{
    memset(total, 0, sizeof *total);
    FOR_EACH (struct site, site, judge->image->sites)
        if (site->resource == resource && !site->is_startup)
            add_site_curves(&judge->axis, site, total);
}

static double rise(const struct curve *curve, const struct growth *growth)
{
    return curve->value[growth->last] - curve->value[growth->first];
}

/* A cheap bound that spares most groups the test, and most runs the reading of symbols. */
static bool could_pass_floor(const struct candidate *candidate, GPtrArray *sites)
{
    double bytes = 0, count = 0;
    FOR_EACH (struct site, site, sites) {
        double most = fmax((double)site->held.bytes, site->open_epoch.low.bytes);
        for (uint32_t i = 0; i < site->history_length; i++)
            most = fmax(most, site->history[i].low.bytes);
        bytes += most;
        count += site->peak_count;
    }
    unsigned judged_by = resources[candidate->resource].judged_by;
    return (judged_by & MLEAK_BY_BYTES && bytes > candidate->judge->floor_bytes) ||
           (judged_by & MLEAK_BY_COUNT && count >= candidate->judge->floor_count);
}

static bool grows_by(struct candidate *candidate, bool by_count)
{
    const struct curve *group = by_count ? &candidate->group.count : &candidate->group.bytes;
    const struct curve *total = by_count ? &candidate->total.count : &candidate->total.bytes;
    struct growth_test test = growth_test_on(
        &candidate->judge->axis, by_count ? candidate->judge->floor_count : candidate->judge->floor_bytes);
    candidate->by_count = by_count;
    if (!(resources[candidate->resource].judged_by & (by_count ? MLEAK_BY_COUNT : MLEAK_BY_BYTES)) ||
        !find_growth(group, &test, &candidate->growth))
        return false;
    /* A line that replaces another line's blocks one for one, as when a data set is converted in place. */
    return fabs(rise(total, &candidate->growth)) > rise(group, &candidate->growth) / 4;
}

/* Returns the point at which a buffer that was enlarged many times last had its full size, or 0. */
static size_t end_of_enlarged_buffer(const struct candidate *candidate)
{
    const double *bytes = candidate->group.bytes.value;
    size_t largest = 0, resizes = 0;
    for (size_t i = 1; i < candidate->judge->axis.count; i++) {
        resizes += bytes[i] > bytes[largest];
        largest = bytes[i] >= bytes[largest] ? i : largest;
    }
    bool few_blocks =
        candidate->group.count.value[largest] < MANY_MOMENTS && !candidate->group.bytes.variance[largest];
    return resizes >= FEWEST_RESIZES && few_blocks ? largest : 0;
}

/* A buffer that doubles may not have done so for half the run. That it is still being filled shows in
 * resident memory, which goes on growing by about the buffer's size with no other site to account for it. */
static bool grows_by_resizing(struct candidate *candidate)
{
    const struct axis *axis = &candidate->judge->axis;
    size_t end = candidate->resource == MLEAK_HEAP ? end_of_enlarged_buffer(candidate) : 0;
    if (!end)
        return false;
    struct curve resident = {0};
    for (size_t i = 0; i < axis->count; i++) {
        double of_others = candidate->total.bytes.value[i] - candidate->group.bytes.value[i];
        resident.value[i] = (double)axis->memory[i]->anonymous - axis->memory[i]->startup - of_others;
    }
    struct growth_test test = growth_test_on(axis, candidate->judge->floor_bytes);
    double size = candidate->group.bytes.value[end];
    candidate->by_count = false;
    if (!find_growth(&resident, &test, &candidate->growth) || candidate->growth.gain < size / 4 ||
        candidate->growth.gain > size * 2)
        return false;
    candidate->growth.last = MIN(candidate->growth.last, end);
    return candidate->growth.last > candidate->growth.first &&
           rise(&candidate->group.bytes, &candidate->growth) >= size / 4;
}

/* Pages coming into use within the same few mappings are a pool filling up, and its creator is not to blame.
 */
static bool is_pool_filling(const struct candidate *candidate, GPtrArray *sites)
{
    FOR_EACH (struct site, site, sites)
        if (site->was_enlarged)
            return false;
    return candidate->resource == MLEAK_MAPPING &&
           rise(&candidate->group.count, &candidate->growth) < FEWEST_NEW_MAPPINGS;
}

static double weigh_growth(const struct site *site, const void *context)
{
    const struct candidate *candidate = context;
    struct curves own = {0};
    add_site_curves(&candidate->judge->axis, site, &own);
    return rise(candidate->by_count ? &own.count : &own.bytes, &candidate->growth);
}

static void note_limit(const struct candidate *candidate, struct finding *finding)
{
    const struct image *image = candidate->judge->image;
    uint64_t limit = candidate->resource == MLEAK_FD        ? image->descriptor_limit
                     : candidate->resource == MLEAK_MAPPING ? image->mapping_limit
                                                            : 0;
    finding->limit = limit <= INT32_MAX ? (double)limit : 0;
    FOR_EACH (struct site, site, candidate->judge->image->sites)
        if (site->resource == candidate->resource &&
            g_hash_table_lookup(candidate->judge->blamed, site) != finding)
            finding->in_use += (double)site->held.count;
    finding->in_use += finding->count;
}

/* The next two points' worth, however long they are. Quick steps can crowd into those, so where steps are
 * marked, all that remained. */
static double count_after_last_low(const struct candidate *candidate)
{
    const struct growth *growth = &candidate->growth;
    const struct axis *axis = &candidate->judge->axis;
    const double *x = axis->x;
    size_t end = axis->in_steps ? axis->count - 1 : MIN(growth->last + 2, axis->count - 1);
    double share = fmax(2.0 / (double)(growth->last - growth->first),
                        (x[end] - x[growth->last]) / (x[growth->last] - x[growth->first]));
    return ceil(rise(&candidate->group.count, growth) * share);
}

/* What was added just before a teardown is in no epoch's low, but it is in the sites' peaks. */
static double count_before_teardown(const struct candidate *candidate, GPtrArray *sites)
{
    double peaks = 0;
    FOR_EACH (struct site, site, sites)
        peaks += weigh_growth(site, candidate) > 0 ? site->peak_count : 0;
    double last = candidate->group.count.value[candidate->growth.last];
    return peaks > last && peaks <= last + count_after_last_low(candidate) ? peaks : last;
}

static void add_leak(struct candidate *candidate, GPtrArray *sites)
{
    struct judge *judge = candidate->judge;
    struct finding *finding = add_finding(judge, KIND_LEAK, candidate->resource);
    double held_bytes = 0, held_count = 0;
    FOR_EACH (struct site, site, sites) {
        held_bytes += (double)site->held.bytes;
        held_count += (double)site->held.count;
    }
    /* History holds the low of each epoch, which lags. What was still held at the end is known exactly. */
    finding->bytes = fmax(held_bytes, candidate->group.bytes.value[candidate->growth.last]);
    finding->count = fmax(held_count, candidate->group.count.value[candidate->growth.last]);
    if (held_count < finding->count) {
        double count = count_before_teardown(candidate, sites);
        finding->counted_at_peak = count > finding->count;
        finding->bytes *= count / finding->count;
        finding->count = count;
    }
    finding->estimated = candidate->group.bytes.variance[candidate->growth.last] > 0;
    finding->by_count = candidate->by_count;
    describe_growth(&judge->axis, candidate->by_count ? &candidate->group.count : &candidate->group.bytes,
                    &candidate->growth, finding);
    blame(judge, finding, sites, weigh_growth, candidate);
    note_limit(candidate, finding);
}

static void try_groups(struct candidate *candidate, GPtrArray *sites, group_key *key)
{
    if (!could_pass_floor(candidate, sites))
        return;
    g_autoptr(GPtrArray) groups = group_sites(sites, key, candidate->judge->symbols);
    FOR_EACH (GPtrArray, group, groups) {
        if (!could_pass_floor(candidate, group))
            continue;
        sum_curves(candidate->judge, group, &candidate->group);
        if ((grows_by(candidate, false) && !is_pool_filling(candidate, group)) || grows_by(candidate, true) ||
            grows_by_resizing(candidate))
            add_leak(candidate, group);
    }
}

static void try_unblamed_sites(struct candidate *candidate, group_key *key)
{
    g_autoptr(GPtrArray) sites = unblamed_sites(candidate->judge, candidate->resource);
    try_groups(candidate, sites, key);
}

/* What it had halfway must have stayed, up to any teardown, or a line of temporaries would qualify. */
static bool rises_in_both_halves(const struct axis *axis, const struct curve *curve)
{
    double start = axis->x[0], span = axis->x[axis->count - 1] - start, middle = curve->value[0], late = 0;
    for (size_t i = 0; i < axis->count; i++) {
        if (axis->x[i] <= start + span / 2)
            middle = curve->value[i];
        else if (axis->x[i] <= start + span * 3 / 4)
            middle = fmin(middle, curve->value[i]);
        else
            late = fmax(late, curve->value[i]);
    }
    return middle > curve->value[0] && late > middle;
}

static double highest_level(const struct candidate *candidate, GPtrArray *sites)
{
    struct curves sum;
    sum_curves(candidate->judge, sites, &sum);
    const struct curve *curve =
        resources[candidate->resource].judged_by & MLEAK_BY_BYTES ? &sum.bytes : &sum.count;
    double highest = 0;
    for (size_t i = 0; i < candidate->judge->axis.count; i++)
        highest = fmax(highest, curve->value[i]);
    return highest;
}

/* A line that makes up much of a sum has been judged alone, and the rest would only add noise to it. */
static bool is_thinly_spread(const struct candidate *candidate, GPtrArray *sites)
{
    g_autoptr(GPtrArray) lines = group_sites(sites, key_python_line, candidate->judge->symbols);
    double whole = lines->len ? highest_level(candidate, sites) : 0;
    FOR_EACH (GPtrArray, line, lines)
        if (highest_level(candidate, line) > whole * 0.4)
            return false;
    return true;
}

/* Lines that each allocate once, one after another, add up to a slope too. Only those that recur may be
 * summed. */
static void try_across_lines(struct candidate *candidate)
{
    g_autoptr(GPtrArray) sites = unblamed_sites(candidate->judge, candidate->resource);
    g_autoptr(GPtrArray) lines = group_sites(sites, key_python_line, candidate->judge->symbols);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    FOR_EACH (struct site, site, sites)
        if (!key_python_line(NULL, site))
            g_ptr_array_add(chosen, site);
    FOR_EACH (GPtrArray, line, lines) {
        sum_curves(candidate->judge, line, &candidate->group);
        if (rises_in_both_halves(&candidate->judge->axis, &candidate->group.count))
            FOR_EACH (struct site, site, line)
                g_ptr_array_add(chosen, site);
    }
    g_autoptr(GPtrArray) origins = could_pass_floor(candidate, chosen)
                                       ? group_sites(chosen, key_origin, candidate->judge->symbols)
                                       : g_ptr_array_new();
    FOR_EACH (GPtrArray, origin, origins)
        if (is_thinly_spread(candidate, origin))
            try_groups(candidate, origin, key_origin);
}

void find_growing_sites(struct judge *judge)
{
    for (int resource = 0; resource < MLEAK_RESOURCE_COUNT; resource++) {
        struct candidate candidate = {.judge = judge, .resource = resource};
        total_curves(judge, resource, &candidate.total);
        try_unblamed_sites(&candidate, key_users_line);
        try_unblamed_sites(&candidate, key_python_line);
        try_across_lines(&candidate);
        try_unblamed_sites(&candidate, key_itself);
    }
}

static bool passes_through(const struct site *site, const struct module *module)
{
    const struct stack *at = site->stack;
    while (at && at->frame->module != module)
        at = at->caller;
    return at != NULL;
}

GPtrArray *find_steadiest_line(struct judge *judge, const struct module *through)
{
    g_autoptr(GPtrArray) sites = unblamed_sites(judge, MLEAK_HEAP);
    for (guint i = sites->len; through && i--;)
        if (!passes_through(sites->pdata[i], through))
            g_ptr_array_remove_index_fast(sites, i);
    g_autoptr(GPtrArray) lines = group_sites(sites, key_line, judge->symbols);
    struct growth_test test = growth_test_on(&judge->axis, 0);
    GPtrArray *steadiest = NULL;
    double most = 0;
    FOR_EACH (GPtrArray, line, lines) {
        struct curves curves;
        struct growth growth;
        sum_curves(judge, line, &curves);
        if (find_growth(&curves.bytes, &test, &growth) && growth.gain > most)
            steadiest = line, most = growth.gain;
    }
    return steadiest ? g_ptr_array_ref(steadiest) : NULL;
}
