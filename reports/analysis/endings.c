#include "reports/analysis/endings.h"

#include <math.h>

size_t epoch_of_release(const struct judge *judge, const struct episode *episode)
{
    const double *level = episode_level(episode);
    for (size_t epoch = episode->last + 1; epoch < judge->phases->work.count; epoch++)
        if (level[epoch] <= (level[episode->first] + level[episode->last]) / 2)
            return epoch;
    return 0;
}

/* A later loop takes the items one by one, and each goes when whatever was given it returns. */
static bool is_consumed_in(const struct axis *work, const struct loop *loop, const struct episode *episode)
{
    const double *level = episode_level(episode);
    size_t first = epoch_of(work, loop->first_tick), last = epoch_of(work, loop->last_tick);
    unsigned falls = 0;
    for (size_t epoch = first + 1; epoch <= last; epoch++)
        falls += level[epoch] < level[epoch - 1];
    return is_users_loop(loop) && !(loop->stack->shows & SHOWS_TEARDOWN) && first + 1 >= episode->last &&
           falls >= FEWEST_RISES &&
           level[first] - level[last] > (level[episode->last] - level[episode->first]) / 2;
}

bool was_let_go(const struct site *site)
{
    return site->was_dropped && !(site->dropped_at && site->dropped_at->shows & SHOWS_TEARDOWN);
}

bool was_dropped(const struct judge *judge, const struct episode *episode)
{
    size_t release = epoch_of_release(judge, episode);
    if (!release)
        return false;
    FOR_EACH (const struct loop, loop, judge->image->loops)
        if (is_consumed_in(&judge->phases->work, loop, episode))
            return true;
    double dropped = 0, all = 0;
    FOR_EACH (const struct site, site, episode->sites) {
        struct curves own = {0};
        add_site_curves(&judge->phases->work, site, &own);
        const double *level = episode->by_count ? own.count.value : own.bytes.value;
        double fall = fmax(level[episode->last] - level[release], 0);
        dropped += was_let_go(site) ? fall : 0;
        all += fall;
    }
    return dropped > all / 2;
}

static bool is_about(double amount, double other)
{
    return amount >= other / 2 && amount <= other * 2;
}

static bool is_in_later_work(const struct site *site)
{
    return is_in_users_loop(site) || (site->stack && site->stack->shows & SHOWS_TEARDOWN);
}

bool was_joined(const struct judge *judge, const struct episode *episode)
{
    const struct curves *curves = episode->curves;
    enum mleak_resource resource = ((const struct site *)episode->sites->pdata[0])->resource;
    double gain = curves->bytes.value[episode->last] - curves->bytes.value[episode->first], joined = 0;
    double piece = curves->bytes.value[episode->last] / fmax(curves->count.value[episode->last], 1);
    if (episode->by_count)
        return false;
    FOR_EACH (const struct site, site, judge->image->sites) {
        double bytes = (double)site->peak_bytes;
        if (site->resource != resource || site->is_startup || site->peak_count >= MANY_RISES ||
            bytes < FEWEST_RISES * piece * site->peak_count ||
            epoch_of(&judge->phases->work, site->first_tick) + 1 < episode->last || is_in_later_work(site))
            continue;
        if (is_about(bytes, gain))
            return true;
        joined += (double)site->bytes_at_peak;
    }
    return is_about(joined, gain);
}

static bool is_worker_that_lived_under(const struct image *image, double share)
{
    const struct process *process = image->process;
    return image->is_forked && image->end == MLEAK_END_EXITED && process->parent &&
           (double)process->duration_ns < share * (double)process->parent->duration_ns;
}

/* A server's only connection may be as long-lived as a worker is. */
static bool serves_one_of_many_connections(const struct image *image)
{
    if (!image->inherited_connection || !is_worker_that_lived_under(image, NEARLY_ALL))
        return false;
    FOR_EACH (const struct process, sibling, image->process->parent->children)
        if (sibling != image->process && sibling->image->inherited_connection)
            return true;
    return false;
}

bool ended_with_its_task(const struct image *image, enum mleak_resource resource)
{
    return resource != MLEAK_SHM &&
           (is_worker_that_lived_under(image, SHORTEST_SHARE) || serves_one_of_many_connections(image));
}
