#include "reports/analysis/doubling.h"

/* For a buffer that is enlarged or an arena that takes blocks, each time by much of what it has: the last
 * epoch in which it had its full size. Otherwise 0. */
static size_t end_of_doubling(const struct axis *work, const struct curves *group, const struct site *site)
{
    const double *bytes = group->bytes.value;
    size_t largest = 0, resizes = 0;
    double last_rise = 0;
    for (size_t i = 1; i < work->count; i++) {
        if (bytes[i] > bytes[largest] * (1 + NEGLIGIBLE))
            resizes++, last_rise = bytes[i] - bytes[largest];
        largest = bytes[i] >= bytes[largest] ? i : largest;
    }
    bool is_one_buffer = group->count.value[largest] < MANY_RISES && !group->bytes.variance[largest];
    bool is_arena = site->peak_count <= resizes + FEW_POINTS && last_rise >= ACCOUNTS_FOR * bytes[largest];
    return resizes >= RISES_OF_A_TOTAL && (is_one_buffer || is_arena) ? largest : 0;
}

/* The line that starts a framework adds up many things, each larger than the last, and made only once. What
 * doubles comes from the same code again and again. */
static bool allocates_repeatedly(const struct judge *judge, const struct site *site)
{
    const struct axis *work = &judge->phases->work;
    bool rose[MOST_POINTS] = {0};
    unsigned rises = 0;
    FOR_EACH (const struct site, other, judge->image->sites) {
        if (other != site && !(site->stack && other->stack && site->stack->frame == other->stack->frame))
            continue;
        struct curves own = {0};
        add_site_curves(work, other, &own);
        for (size_t i = 1; i < work->count; i++)
            rose[i] |= own.bytes.value[i] > own.bytes.value[i - 1];
    }
    for (size_t i = 1; i < work->count; i++)
        rises += rose[i];
    return rises >= FEWEST_RISES;
}

bool grows_by_doubling(const struct judge *judge, const struct site *site, const struct curves *group,
                       const struct curves *total, struct lasting_growth *found)
{
    const struct axis *work = &judge->phases->work;
    size_t end = site->resource == MLEAK_HEAP ? end_of_doubling(work, group, site) : 0;
    if (!end || !allocates_repeatedly(judge, site))
        return false;
    struct curve resident = {0};
    for (size_t i = 0; i < work->count; i++) {
        double of_others = total->bytes.value[i] - group->bytes.value[i];
        resident.value[i] = (double)work->memory[i]->anonymous - work->memory[i]->startup - of_others;
    }
    struct subject subject = {&resident, judge->floor_bytes, true, site};
    double size = group->bytes.value[end];
    if (!find_lasting_growth(judge, &subject, found) || found->growth.gain < ACCOUNTS_FOR * size ||
        found->growth.gain > size * 2)
        return false;
    while (found->growth.last > found->growth.first && found->last > end)
        found->last = found->axis->epoch[--found->growth.last];
    return rise_meanwhile(&group->bytes, found) >= ACCOUNTS_FOR * size;
}
