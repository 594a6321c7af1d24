/* Finds the groups of sites that kept growing. */
#include "reports/analysis/groups.h"
#include "reports/analysis/judge.h"

#include <math.h>

enum { FEWEST_NEW_MAPPINGS = 3, FEWEST_LEAPS = 5 };

struct trial {
    struct judge *judge;
    enum mleak_resource resource;
    struct curves total; /* of the whole resource */
    struct curves group;
    struct growth growth;
    bool by_count;
};

static bool is_open_to_blame(const struct judge *judge, const struct site *site, enum mleak_resource resource)
{
    return site->resource == resource && !site->is_startup && !site->is_overflow &&
           !g_hash_table_contains(judge->blamed, site);
}

static GPtrArray *open_sites(const struct judge *judge, enum mleak_resource resource)
{
    GPtrArray *sites = g_ptr_array_new();
    FOR_EACH (struct site, site, judge->image->sites)
        if (is_open_to_blame(judge, site, resource))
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
static bool could_pass_floor(const struct trial *trial, GPtrArray *sites)
{
    double bytes = 0, count = 0;
    FOR_EACH (struct site, site, sites) {
        double most = fmax((double)site->held.bytes, site->open_epoch.low.bytes);
        for (uint32_t i = 0; i < site->history_length; i++)
            most = fmax(most, site->history[i].low.bytes);
        bytes += most;
        count += site->peak_count;
    }
    unsigned judged_by = resources[trial->resource].judged_by;
    return (judged_by & MLEAK_BY_BYTES && bytes > trial->judge->floor_bytes) ||
           (judged_by & MLEAK_BY_COUNT && count >= trial->judge->floor_count);
}

static bool grows_by(struct trial *trial, bool by_count)
{
    const struct curve *group = by_count ? &trial->group.count : &trial->group.bytes;
    const struct curve *total = by_count ? &trial->total.count : &trial->total.bytes;
    struct growth_test test =
        growth_test_on(&trial->judge->axis, by_count ? trial->judge->floor_count : trial->judge->floor_bytes);
    trial->by_count = by_count;
    if (!(resources[trial->resource].judged_by & (by_count ? MLEAK_BY_COUNT : MLEAK_BY_BYTES)) ||
        !find_growth(group, &test, &trial->growth))
        return false;
    /* A line that replaces another line's blocks one for one, as when a data set is converted in place. */
    return fabs(rise(total, &trial->growth)) > rise(group, &trial->growth) / 4;
}

/* Returns the point at which a buffer that was enlarged many times last had its full size, or 0. */
static size_t end_of_enlarged_buffer(const struct trial *trial)
{
    const double *bytes = trial->group.bytes.value;
    size_t largest = 0, leaps = 0;
    for (size_t i = 1; i < trial->judge->axis.count; i++) {
        leaps += bytes[i] > bytes[largest];
        largest = bytes[i] >= bytes[largest] ? i : largest;
    }
    bool few_blocks =
        trial->group.count.value[largest] < MANY_MOMENTS && !trial->group.bytes.variance[largest];
    return leaps >= FEWEST_LEAPS && few_blocks ? largest : 0;
}

/* A buffer that doubles may not have done so for half the run. That it is still being filled shows in
 * resident memory, which goes on growing by about the buffer's size with no other site to account for it. */
static bool grows_in_leaps(struct trial *trial)
{
    const struct axis *axis = &trial->judge->axis;
    size_t end = trial->resource == MLEAK_HEAP ? end_of_enlarged_buffer(trial) : 0;
    if (!end)
        return false;
    struct curve resident = {0};
    for (size_t i = 0; i < axis->count; i++) {
        double of_others = trial->total.bytes.value[i] - trial->group.bytes.value[i];
        resident.value[i] = (double)axis->memory[i]->anonymous - axis->memory[i]->startup - of_others;
    }
    struct growth_test test = growth_test_on(axis, trial->judge->floor_bytes);
    double size = trial->group.bytes.value[end];
    trial->by_count = false;
    if (!find_growth(&resident, &test, &trial->growth) || trial->growth.gain < size / 4 ||
        trial->growth.gain > size * 2)
        return false;
    trial->growth.last = MIN(trial->growth.last, end);
    return trial->growth.last > trial->growth.first && rise(&trial->group.bytes, &trial->growth) >= size / 4;
}

/* Pages coming into use within the same few mappings are a pool filling up, and its creator is not to blame.
 */
static bool is_pool_filling(const struct trial *trial, GPtrArray *sites)
{
    FOR_EACH (struct site, site, sites)
        if (site->was_enlarged)
            return false;
    return trial->resource == MLEAK_MAPPING &&
           rise(&trial->group.count, &trial->growth) < FEWEST_NEW_MAPPINGS;
}

static double weigh_growth(const struct site *site, const void *context)
{
    const struct trial *trial = context;
    struct curves own = {0};
    add_site_curves(&trial->judge->axis, site, &own);
    return rise(trial->by_count ? &own.count : &own.bytes, &trial->growth);
}

static void note_limit(const struct trial *trial, struct finding *finding)
{
    const struct image *image = trial->judge->image;
    uint64_t limit = trial->resource == MLEAK_FD        ? image->descriptor_limit
                     : trial->resource == MLEAK_MAPPING ? image->mapping_limit
                                                        : 0;
    finding->limit = limit <= INT32_MAX ? (double)limit : 0;
    FOR_EACH (struct site, site, trial->judge->image->sites)
        if (site->resource == trial->resource && g_hash_table_lookup(trial->judge->blamed, site) != finding)
            finding->in_use += (double)site->held.count;
    finding->in_use += finding->count;
}

/* The next two points' worth, however long they are. Quick steps can crowd into those, so where steps are
 * marked, all that remained. */
static double count_after_last_low(const struct trial *trial)
{
    const struct growth *growth = &trial->growth;
    const struct axis *axis = &trial->judge->axis;
    const double *x = axis->x;
    size_t end = axis->in_steps ? axis->count - 1 : MIN(growth->last + 2, axis->count - 1);
    double share = fmax(2.0 / (double)(growth->last - growth->first),
                        (x[end] - x[growth->last]) / (x[growth->last] - x[growth->first]));
    return ceil(rise(&trial->group.count, growth) * share);
}

/* What was added just before a teardown is in no epoch's low, but it is in the sites' peaks. */
static double count_before_teardown(const struct trial *trial, GPtrArray *sites)
{
    double peaks = 0;
    FOR_EACH (struct site, site, sites)
        peaks += weigh_growth(site, trial) > 0 ? site->peak_count : 0;
    double last = trial->group.count.value[trial->growth.last];
    return peaks > last && peaks <= last + count_after_last_low(trial) ? peaks : last;
}

static void accuse(struct trial *trial, GPtrArray *sites)
{
    struct judge *judge = trial->judge;
    struct finding *finding = add_finding(judge, KIND_LEAK, trial->resource);
    double held_bytes = 0, held_count = 0;
    FOR_EACH (struct site, site, sites) {
        held_bytes += (double)site->held.bytes;
        held_count += (double)site->held.count;
    }
    /* History holds the low of each epoch, which lags. What was still held at the end is known exactly. */
    finding->bytes = fmax(held_bytes, trial->group.bytes.value[trial->growth.last]);
    finding->count = fmax(held_count, trial->group.count.value[trial->growth.last]);
    if (held_count < finding->count) {
        double count = count_before_teardown(trial, sites);
        finding->counted_at_peak = count > finding->count;
        finding->bytes *= count / finding->count;
        finding->count = count;
    }
    finding->estimated = trial->group.bytes.variance[trial->growth.last] > 0;
    finding->by_count = trial->by_count;
    describe_growth(&judge->axis, trial->by_count ? &trial->group.count : &trial->group.bytes, &trial->growth,
                    finding);
    blame(judge, finding, sites, weigh_growth, trial);
    note_limit(trial, finding);
}

static void try_groups(struct trial *trial, GPtrArray *sites, group_key *key)
{
    if (!could_pass_floor(trial, sites))
        return;
    g_autoptr(GPtrArray) groups = group_sites(sites, key, trial->judge->symbols);
    FOR_EACH (GPtrArray, group, groups) {
        if (!could_pass_floor(trial, group))
            continue;
        sum_curves(trial->judge, group, &trial->group);
        if ((grows_by(trial, false) && !is_pool_filling(trial, group)) || grows_by(trial, true) ||
            grows_in_leaps(trial))
            accuse(trial, group);
    }
}

static void try_open_sites(struct trial *trial, group_key *key)
{
    g_autoptr(GPtrArray) sites = open_sites(trial->judge, trial->resource);
    try_groups(trial, sites, key);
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

static double highest_level(const struct trial *trial, GPtrArray *sites)
{
    struct curves sum;
    sum_curves(trial->judge, sites, &sum);
    const struct curve *curve =
        resources[trial->resource].judged_by & MLEAK_BY_BYTES ? &sum.bytes : &sum.count;
    double highest = 0;
    for (size_t i = 0; i < trial->judge->axis.count; i++)
        highest = fmax(highest, curve->value[i]);
    return highest;
}

/* A line that makes up much of a sum has been judged alone, and the rest would only add noise to it. */
static bool is_thinly_spread(const struct trial *trial, GPtrArray *sites)
{
    g_autoptr(GPtrArray) lines = group_sites(sites, key_python_line, trial->judge->symbols);
    double whole = lines->len ? highest_level(trial, sites) : 0;
    FOR_EACH (GPtrArray, line, lines)
        if (highest_level(trial, line) > whole * 0.4)
            return false;
    return true;
}

/* Lines that each allocate once, one after another, add up to a slope too. Only those that recur may be
 * summed. */
static void try_across_lines(struct trial *trial)
{
    g_autoptr(GPtrArray) sites = open_sites(trial->judge, trial->resource);
    g_autoptr(GPtrArray) lines = group_sites(sites, key_python_line, trial->judge->symbols);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    FOR_EACH (struct site, site, sites)
        if (!key_python_line(NULL, site))
            g_ptr_array_add(chosen, site);
    FOR_EACH (GPtrArray, line, lines) {
        sum_curves(trial->judge, line, &trial->group);
        if (rises_in_both_halves(&trial->judge->axis, &trial->group.count))
            FOR_EACH (struct site, site, line)
                g_ptr_array_add(chosen, site);
    }
    g_autoptr(GPtrArray) origins = could_pass_floor(trial, chosen)
                                       ? group_sites(chosen, key_origin, trial->judge->symbols)
                                       : g_ptr_array_new();
    FOR_EACH (GPtrArray, origin, origins)
        if (is_thinly_spread(trial, origin))
            try_groups(trial, origin, key_origin);
}

void find_growing_sites(struct judge *judge)
{
    for (int resource = 0; resource < MLEAK_RESOURCE_COUNT; resource++) {
        struct trial trial = {.judge = judge, .resource = resource};
        total_curves(judge, resource, &trial.total);
        try_open_sites(&trial, key_users_line);
        try_open_sites(&trial, key_python_line);
        try_across_lines(&trial);
        try_open_sites(&trial, key_itself);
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
    g_autoptr(GPtrArray) sites = open_sites(judge, MLEAK_HEAP);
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
