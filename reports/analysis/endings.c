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

bool was_dropped(const struct judge *judge, const struct episode *episode)
{
    size_t release = epoch_of_release(judge, episode);
    const struct stretch *then = stretch_at(judge->phases, MIN(release, judge->phases->work.epochs - 1));
    if (!release || (then && then->kind == PHASE_TEARDOWN && then->first < release))
        return false;
    double dropped = 0, all = 0;
    FOR_EACH (const struct site, site, episode->sites) {
        struct curves own = {0};
        add_site_curves(&judge->phases->work, site, &own);
        const double *level = episode->by_count ? own.count.value : own.bytes.value;
        double fall = fmax(level[episode->last] - level[release], 0);
        dropped += site->was_dropped ? fall : 0;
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
    for (const struct loop *loop = site->loop; loop; loop = loop->outer)
        if (is_users_loop(loop) && loop_goes_round(loop))
            return true;
    return site->stack && site->stack->shows & SHOWS_TEARDOWN;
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

bool ended_with_its_task(const struct image *image, enum mleak_resource resource)
{
    const struct process *process = image->process;
    return image->is_forked && image->end == MLEAK_END_EXITED && resource != MLEAK_SHM && process->parent &&
           (double)process->duration_ns < SHORTEST_SHARE * (double)process->parent->duration_ns;
}
