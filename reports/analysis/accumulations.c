/* Large growth that is no leak, and why it is none. */
#include "reports/analysis/endings.h"
#include "reports/analysis/groups.h"
#include "reports/analysis/lasting.h"

#include <math.h>

static size_t highest_point(const struct axis *work, const double *level)
{
    size_t highest = 0;
    for (size_t i = 1; i < work->count; i++)
        highest = level[i] > level[highest] ? i : highest;
    return highest;
}

/* The climb to its highest point, without the stray blocks before and after. */
static void find_climb(const struct axis *work, const double *level, struct episode *episode)
{
    size_t highest = highest_point(work, level), lowest = highest;
    for (size_t i = highest; i--;)
        lowest = level[i] < level[lowest] ? i : lowest;
    double slack = NEGLIGIBLE * (level[highest] - level[lowest]);
    for (episode->first = highest; level[episode->first] > level[lowest] + slack;)
        episode->first--;
    for (episode->last = episode->first; level[episode->last] < level[highest] - slack;)
        episode->last++;
}

/* A buffer that is filled and emptied may end at its fullest. */
static bool was_emptied_before(const double *level, const struct episode *episode)
{
    double half = level[episode->last] / 2, highest = 0;
    for (size_t i = 0; i < episode->last; i++) {
        highest = fmax(highest, level[i]);
        if (highest > half && level[i] <= highest / 2)
            return true;
    }
    return false;
}

/* What is freed only as the job ends, by returning from its functions, was held for all of it. */
static bool job_went_on_without(const struct judge *judge, const struct episode *episode)
{
    size_t release = epoch_of_release(judge, episode);
    const struct phases *phases = judge->phases;
    const double *x = phases->work.x;
    for (size_t i = 0; release && i < phases->count; i++)
        if (phases->stretches[i].last > release && phases->stretches[i].kind != PHASE_TEARDOWN)
            return true;
    return release && !phases->count && x[release] < NEARLY_ALL * x[phases->work.epochs];
}

/* The first steps make the optimiser's state and the gradients. */
static bool precedes_the_work(const struct judge *judge, const struct episode *episode)
{
    const struct phases *phases = judge->phases;
    const struct stretch *midway = stretch_at(phases, (episode->first + episode->last) / 2);
    bool is_in_earlier_work = midway && is_training_or_serving(midway) && episode->last > midway->first + 2;
    if (phases->latest_start && episode->last <= phases->latest_start + 1 && !is_in_earlier_work)
        return true;
    for (size_t i = 0; i < phases->step_count; i++)
        if (phases->steps[i].x[MAX(phases->steps[i].point_of_epoch[MAX(episode->last, 1) - 1], 0)] <
            FEWEST_RISES)
            return true;
    return false;
}

static unsigned count_rises(const double *level, const struct episode *episode)
{
    unsigned rises = 0;
    for (size_t i = episode->first + 1, highest = episode->first; i <= episode->last; i++)
        if (level[i] > level[highest])
            rises++, highest = i;
    return rises;
}

/* A quick loop may fit into one epoch, but it leaves many blocks. */
static bool came_at_once(const struct judge *judge, const struct episode *episode, const struct site *largest,
                         unsigned rises)
{
    if (largest->was_filled && !largest->was_enlarged && largest->peak_count < FEWEST_RISES)
        return true; /* its size was settled when it was mapped */
    if (rises >= FEWEST_RISES &&
        !(judge->image->has_phases && largest->stack && largest->stack->shows & SHOWS_RESULT))
        return false;
    for (const struct loop *loop = largest->loop; loop; loop = loop->outer)
        if (is_users_loop(loop) && loop_goes_round(loop) &&
            episode->curves->count.value[episode->last] >= FEWEST_RISES)
            return false;
    return true;
}

/* Epochs may be too long to show all that a loop gathered and let go of. Within training, that is a step's
 * own working memory. */
static double hidden_peak(const struct site *site, bool by_count)
{
    for (const struct loop *loop = site->loop; loop; loop = loop->outer)
        if (loop_trains(loop))
            return 0;
    return !site->history || site->peak_count < MANY_RISES ? 0
           : by_count                                      ? site->peak_count
                                                           : (double)site->peak_bytes;
}

static double height_of(const struct site *site, bool by_count)
{
    return fmax(most_held_by(site, by_count), hidden_peak(site, by_count));
}

static double weigh_height(const struct site *site, const void *by_count)
{
    return height_of(site, *(const bool *)by_count);
}

static const struct site *tallest_site(GPtrArray *sites, bool by_count)
{
    const struct site *tallest = sites->pdata[0];
    FOR_EACH (const struct site, site, sites)
        tallest = height_of(site, by_count) > height_of(tallest, by_count) ? site : tallest;
    return tallest;
}

static enum accumulation_reason reason_for(const struct judge *judge, const struct episode *episode,
                                           const struct site *tallest, unsigned rises)
{
    const double *level = episode_level(episode);
    double peak = hidden_peak(tallest, episode->by_count);
    if (ended_with_its_task(judge->image, tallest->resource) || was_dropped(judge, episode) ||
        was_emptied_before(level, episode) ||
        (tallest->was_dropped && peak > level[episode->last] / 2 && !epoch_of_release(judge, episode)))
        return REASON_RELEASED;
    if (!rises || peak > 2 * level[episode->last])
        return tallest->was_dropped || !precedes_the_work(judge, episode) ? REASON_RELEASED : REASON_LOADED;
    if (precedes_the_work(judge, episode) || was_joined(judge, episode))
        return REASON_LOADED;
    return job_went_on_without(judge, episode)            ? REASON_RELEASED
           : came_at_once(judge, episode, tallest, rises) ? REASON_LOADED
                                                          : REASON_STOPPED;
}

static void add_accumulation(struct judge *judge, const struct episode *episode, const struct site *tallest,
                             unsigned rises)
{
    const struct axis *work = &judge->phases->work;
    const struct curves *curves = episode->curves;
    const struct curve *curve = episode->by_count ? &curves->count : &curves->bytes;
    struct finding *finding = add_finding(judge, KIND_ACCUMULATION, tallest->resource);
    size_t highest = highest_point(work, curve->value);
    finding->bytes = fmax(curves->bytes.value[highest], hidden_peak(tallest, false));
    finding->count = fmax(curves->count.value[highest], hidden_peak(tallest, true));
    finding->estimated = curves->bytes.variance[highest] > 0;
    finding->by_count = episode->by_count;
    finding->reason = reason_for(judge, episode, tallest, rises);
    double span = work->x[episode->last] - work->x[episode->first];
    if (rises >= FEWEST_RISES && span > 0) {
        double base = curve->value[episode->first], gain = curve->value[episode->last] - base;
        describe_growth(work, curve, &(struct growth){episode->first, episode->last, base, gain, gain / span},
                        finding);
    }
    blame(judge, finding, episode->sites, weigh_height, &episode->by_count);
}

static double floors_held(const struct judge *judge, GPtrArray *sites, bool by_count)
{
    double most = 0;
    FOR_EACH (const struct site, site, sites)
        most += height_of(site, by_count);
    return most / (by_count ? judge->floor_count : judge->floor_bytes);
}

static void judge_group(struct judge *judge, GPtrArray *sites, bool by_count, struct report *report)
{
    if (floors_held(judge, sites, by_count) <= 1)
        return;
    struct curves curves;
    sum_curves(judge, sites, &curves);
    struct episode episode = {sites, &curves, .by_count = by_count};
    const double *level = episode_level(&episode);
    const struct site *tallest = tallest_site(sites, by_count);
    find_climb(&judge->phases->work, level, &episode);
    double height = fmax(level[highest_point(&judge->phases->work, level)], hidden_peak(tallest, by_count));
    double floors = height / (by_count ? judge->floor_count : judge->floor_bytes);
    unsigned rises = count_rises(level, &episode);
    if (floors > FLOORS_FOR_A_TOTAL)
        add_accumulation(judge, &episode, tallest, rises);
    else if (floors > 1 && !came_at_once(judge, &episode, tallest, rises))
        report->has_unnamed_growth = true;
}

static const void *key_outermost_loop(G_GNUC_UNUSED struct symbols *symbols, const struct site *site)
{
    const struct loop *outermost = NULL;
    for (const struct loop *loop = site->loop; loop; loop = loop->outer)
        outermost = loop_goes_round(loop) && (is_users_loop(loop) || !outermost) ? loop : outermost;
    return outermost;
}

static void judge_resource(struct judge *judge, enum mleak_resource resource, bool by_count,
                           struct report *report)
{
    /* Naming a native thread's line means reading a framework's symbols, so those come after Python's. Last
     * come the lines of one loop, which may be large only together. */
    group_key *const keys[] = {key_users_line, key_python_line, key_line, key_outermost_loop};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autoptr(GPtrArray) sites = unblamed_sites(judge, resource);
        for (guint j = sites->len; keys[i] == key_line && j--;)
            if (key_python_line(NULL, sites->pdata[j]))
                g_ptr_array_remove_index_fast(sites, j);
        if (floors_held(judge, sites, by_count) <=
            (keys[i] == key_line && judge->image->python_version ? FLOORS_FOR_A_TOTAL : 1))
            continue;
        g_autoptr(GPtrArray) groups = group_sites(sites, keys[i], judge->symbols);
        FOR_EACH (GPtrArray, group, groups)
            judge_group(judge, group, by_count, report);
    }
}

void find_accumulations(struct judge *judge, struct report *report)
{
    for (int resource = 0; resource < MLEAK_RESOURCE_COUNT && !judge->image->from_snapshots; resource++) {
        if (resources[resource].judged_by & MLEAK_BY_BYTES)
            judge_resource(judge, resource, false, report);
        if (resources[resource].judged_by & MLEAK_BY_COUNT)
            judge_resource(judge, resource, true, report);
    }
}

static bool fits(const struct judge *judge, const struct finding *finding, double amount)
{
    if (resources[finding->resource].judged_by == MLEAK_BY_COUNT)
        return !finding->limit || amount <= finding->limit;
    double capacity = finding->pool && finding->pool->capacity ? (double)finding->pool->capacity
                                                               : (double)judge->image->memory_limit;
    return amount <= capacity;
}

void find_bounded_keepers(const struct judge *judge)
{
    FOR_EACH (struct finding, finding, judge->findings) {
        bool by_count = resources[finding->resource].judged_by == MLEAK_BY_COUNT;
        double held = by_count ? finding->count : finding->bytes, share = 0, when_full = 0;
        FOR_EACH (const struct keeper, keeper, finding->keepers) {
            share += keeper->when_full ? keeper->share : 0;
            when_full += keeper->when_full;
        }
        /* What is kept elsewhere too outlives its place in the bounded one. */
        FOR_EACH (const struct keeper, keeper, finding->keepers)
            share = !keeper->when_full && keeper->share > 1 - NEARLY_ALL ? 0 : share;
        if (share < NEARLY_ALL || when_full < NEARLY_ALL * held || !fits(judge, finding, when_full) ||
            finding->lost_bytes > finding->bytes / 2)
            continue;
        finding->kind = KIND_ACCUMULATION;
        finding->reason = REASON_BOUNDED;
        finding->full_bytes = by_count ? 0 : fmax(when_full, held);
    }
}
