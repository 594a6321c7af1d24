/* Finds the groups of sites that kept growing. */
#include "reports/analysis/doubling.h"
#include "reports/analysis/endings.h"
#include "reports/analysis/groups.h"
#include "reports/analysis/rests.h"
#include "reports/analysis/vendor_calls.h"

#include <math.h>

struct candidate {
    struct judge *judge;
    enum mleak_resource resource;
    GHashTable *vendor_calls;
    struct curves total, group; /* of the whole resource and of the sites in question, by epoch */
    struct lasting_growth found;
    bool by_count;
    bool by_resident; /* `found` is of resident memory, and not of the sites' blocks */
};

static double rise(const struct curve *curve, const struct growth *growth)
{
    return curve->value[growth->last] - curve->value[growth->first];
}

/* A cheap bound that spares most groups the test, and most runs the reading of symbols. */
static bool could_pass_floor(const struct candidate *candidate, GPtrArray *sites)
{
    double bytes = 0, count = 0;
    FOR_EACH (struct site, site, sites) {
        bytes += most_held_by(site, false);
        count += site->peak_count;
    }
    unsigned judged_by = resources[candidate->resource].judged_by;
    return (judged_by & MLEAK_BY_BYTES && bytes > candidate->judge->floor_bytes) ||
           (judged_by & MLEAK_BY_COUNT && count >= candidate->judge->floor_count);
}

/* As when a data set is converted in place. The total must stand still all along, as any buffer that is
 * emptied can make up for the growth at one point. */
static bool replaces_others(const struct curve *total, const struct lasting_growth *found)
{
    struct curve level = {0};
    project_curve(total, found->axis, &level);
    size_t first = found->growth.first, last = found->growth.last, still = 0;
    for (size_t i = first + 1; i <= last; i++)
        still += fabs(level.value[i] - level.value[first]) <=
                 ACCOUNTS_FOR * (found->curve.value[i] - found->curve.value[first]);
    return (double)still >= NEARLY_ALL * (double)(last - first);
}

static bool grows_by(struct candidate *candidate, GPtrArray *sites, bool by_count)
{
    const struct judge *judge = candidate->judge;
    const struct curve *group = by_count ? &candidate->group.count : &candidate->group.bytes;
    const struct curve *total = by_count ? &candidate->total.count : &candidate->total.bytes;
    struct subject subject = {group, by_count ? judge->floor_count : judge->floor_bytes,
                              .site = largest_site(sites, by_count)};
    candidate->by_count = by_count;
    candidate->by_resident = false;
    if (!(resources[candidate->resource].judged_by & (by_count ? MLEAK_BY_COUNT : MLEAK_BY_BYTES)) ||
        !find_lasting_growth(judge, &subject, &candidate->found))
        return false;
    return !replaces_others(total, &candidate->found) &&
           (by_count || !only_came_into_view(judge, sites, group, &candidate->found));
}

static bool fills_as_it_doubles(struct candidate *candidate, GPtrArray *sites)
{
    candidate->by_count = false;
    candidate->by_resident = true;
    return grows_by_doubling(candidate->judge, largest_site(sites, false), &candidate->group,
                             &candidate->total, &candidate->found);
}

/* Pages coming into use within the same few mappings are a pool filling up, and its creator is not to blame.
 */
static bool is_pool_filling(const struct candidate *candidate, GPtrArray *sites)
{
    FOR_EACH (struct site, site, sites)
        if (site->was_enlarged)
            return false;
    return candidate->resource == MLEAK_MAPPING &&
           rise_meanwhile(&candidate->group.count, &candidate->found) < FEWEST_RISES;
}

/* What the program went on to let go of, or to make its result from, was gathered for that. */
static bool was_put_to_use(const struct candidate *candidate, GPtrArray *sites)
{
    const struct lasting_growth *found = &candidate->found;
    struct episode episode = {sites, &candidate->group, candidate->by_count, found->first, found->last};
    return !candidate->judge->image->from_snapshots &&
           (was_dropped(candidate->judge, &episode) ||
            (found->is_by_elimination && was_joined(candidate->judge, &episode)));
}

static double weigh_growth(const struct site *site, const void *context)
{
    const struct candidate *candidate = context;
    struct curves own = {0};
    add_site_curves(candidate->found.axis, site, &own);
    return rise(candidate->by_count ? &own.count : &own.bytes, &candidate->found.growth);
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
 * known, all that remained. */
static double count_after_last_low(const struct candidate *candidate)
{
    const struct growth *growth = &candidate->found.growth;
    const struct axis *axis = candidate->found.axis;
    const double *x = axis->x;
    size_t end = axis->unit ? axis->count - 1 : MIN(growth->last + 2, axis->count - 1);
    double share = fmax(2.0 / (double)(growth->last - growth->first),
                        (x[end] - x[growth->last]) / (x[growth->last] - x[growth->first]));
    return ceil(rise_meanwhile(&candidate->group.count, &candidate->found) * share);
}

/* What was added just before a teardown is in no epoch's low, but it is in the sites' peaks. */
static double count_before_teardown(const struct candidate *candidate, GPtrArray *sites, double last)
{
    double peaks = 0;
    FOR_EACH (struct site, site, sites)
        peaks += weigh_growth(site, candidate) > 0 ? site->peak_count : 0;
    return peaks > last && peaks <= last + count_after_last_low(candidate) ? peaks : last;
}

static void add_leak(struct candidate *candidate, GPtrArray *sites)
{
    struct judge *judge = candidate->judge;
    struct finding *finding = add_finding(judge, KIND_LEAK, candidate->resource);
    struct curves group = {0};
    double held_bytes = 0, held_count = 0;
    FOR_EACH (struct site, site, sites) {
        held_bytes += (double)site->held.bytes;
        held_count += (double)site->held.count;
        add_site_curves(candidate->found.axis, site, &group);
    }
    /* History holds the low of each epoch, which lags. What was still held at the end is known exactly. */
    size_t last = candidate->found.growth.last;
    finding->bytes = fmax(held_bytes, group.bytes.value[last]);
    finding->count = fmax(held_count, group.count.value[last]);
    if (held_count < finding->count) {
        double count = count_before_teardown(candidate, sites, finding->count);
        finding->counted_at_peak = count > finding->count;
        finding->bytes *= count / finding->count;
        finding->count = count;
    }
    finding->estimated = group.bytes.variance[last] > 0;
    finding->by_count = candidate->by_count;
    if (candidate->by_resident) /* it may have done no more than reserve its last block */
        finding->bytes = fmin(finding->bytes, fmax(candidate->found.growth.gain, finding->bytes / 2));
    describe_lasting_growth(judge, &candidate->found, finding);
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
        bool grows = (grows_by(candidate, group, false) && !is_pool_filling(candidate, group)) ||
                     grows_by(candidate, group, true) || fills_as_it_doubles(candidate, group);
        if (grows && !was_put_to_use(candidate, group))
            add_leak(candidate, group);
    }
}

static GPtrArray *suspects(const struct candidate *candidate)
{
    GPtrArray *sites = unblamed_sites(candidate->judge, candidate->resource);
    remove_vendors_own(candidate->vendor_calls, sites);
    return sites;
}

static void try_unblamed_sites(struct candidate *candidate, group_key *key)
{
    g_autoptr(GPtrArray) sites = suspects(candidate);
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

static bool recurs(const struct judge *judge, const struct curve *by_epoch)
{
    const struct phases *phases = judge->phases;
    for (size_t i = 0; i < phases->step_count; i++) {
        struct curve curve = {0};
        project_curve(by_epoch, &phases->steps[i], &curve);
        if (rises_in_both_halves(&phases->steps[i], &curve))
            return true;
    }
    return rises_in_both_halves(&phases->work, by_epoch);
}

static double highest_level(const struct candidate *candidate, GPtrArray *sites)
{
    struct curves sum;
    sum_curves(candidate->judge, sites, &sum);
    const struct curve *curve =
        resources[candidate->resource].judged_by & MLEAK_BY_BYTES ? &sum.bytes : &sum.count;
    double highest = 0;
    for (size_t i = 0; i < candidate->judge->phases->work.count; i++)
        highest = fmax(highest, curve->value[i]);
    return highest;
}

static bool is_below_floor(const struct candidate *candidate, GPtrArray *sites)
{
    bool by_bytes = resources[candidate->resource].judged_by & MLEAK_BY_BYTES;
    return highest_level(candidate, sites) <=
           (by_bytes ? candidate->judge->floor_bytes : candidate->judge->floor_count);
}

/* A line that makes up much of a sum has been judged alone, and the rest would only add noise to it. */
static bool is_thinly_spread(const struct candidate *candidate, GPtrArray *sites)
{
    g_autoptr(GPtrArray) lines = group_sites(sites, key_python_line, candidate->judge->symbols);
    double whole = lines->len ? highest_level(candidate, sites) : 0;
    FOR_EACH (GPtrArray, line, lines)
        if (highest_level(candidate, line) > whole / 2)
            return false;
    return true;
}

/* Lines that each allocate once, one after another, add up to a slope too. Only those that recur, and are too
 * small to have been judged alone, may be summed. */
static void try_across_lines(struct candidate *candidate)
{
    g_autoptr(GPtrArray) sites = suspects(candidate);
    g_autoptr(GPtrArray) lines = group_sites(sites, key_python_line, candidate->judge->symbols);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    FOR_EACH (struct site, site, sites)
        if (!key_python_line(NULL, site))
            g_ptr_array_add(chosen, site);
    FOR_EACH (GPtrArray, line, lines) {
        sum_curves(candidate->judge, line, &candidate->group);
        if (is_below_floor(candidate, line) && recurs(candidate->judge, &candidate->group.count))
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
    g_autoptr(GHashTable) vendor_calls = find_vendor_calls(judge);
    for (int resource = 0; resource < MLEAK_RESOURCE_COUNT; resource++) {
        if (ended_with_its_task(judge->image, resource))
            continue;
        struct candidate candidate = {.judge = judge, .resource = resource, .vendor_calls = vendor_calls};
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
    g_autoptr(GHashTable) vendor_calls = find_vendor_calls(judge);
    remove_vendors_own(vendor_calls, sites);
    for (guint i = sites->len; through && i--;)
        if (!passes_through(sites->pdata[i], through))
            g_ptr_array_remove_index_fast(sites, i);
    g_autoptr(GPtrArray) lines = group_sites(sites, key_line, judge->symbols);
    GPtrArray *steadiest = NULL;
    double most = 0;
    FOR_EACH (GPtrArray, line, lines) {
        struct curves curves;
        struct lasting_growth found;
        sum_curves(judge, line, &curves);
        if (most_held_by(largest_site(line, false), false) &&
            find_lasting_growth(judge, &(struct subject){&curves.bytes, .site = largest_site(line, false)},
                                &found) &&
            found.growth.gain > most)
            steadiest = line, most = found.growth.gain;
    }
    return steadiest ? g_ptr_array_ref(steadiest) : NULL;
}
