#include "reports/analysis/rests.h"

#include <math.h>

static bool are_always_recorded(const struct image *image, GPtrArray *sites)
{
    FOR_EACH (const struct site, site, sites)
        if (site->resource != MLEAK_HEAP || site->pool ||
            (site->peak_count && most_held_by(site, false) >= (double)image->floor_bytes * site->peak_count))
            return true;
    return false;
}

static double quantile_of_totals(const struct sample *first, const struct sample *end, double share)
{
    double totals[MOST_POINTS];
    size_t count = 0;
    for (; first < end; first++)
        totals[count++] = (double)first->in_small_blocks;
    qsort(totals, count, sizeof *totals, compare_numbers);
    return totals[(size_t)(share * (double)count)];
}

/* Whether it did so at any time between the sample before and this one. */
static bool rested_before(const struct image *image, const struct sample *sample)
{
    return sample > image->samples && sample->rested_ns > sample[-1].rested_ns;
}

bool only_came_into_view(const struct judge *judge, GPtrArray *sites, const struct curve *by_epoch,
                         const struct lasting_growth *found)
{
    const struct image *image = judge->image;
    const struct axis *work = &judge->phases->work;
    if (found->growth.gain > image->resting_margin || are_always_recorded(image, sites))
        return false;
    const struct sample *last = image->samples + image->sample_count - 1, *woke, *began;
    while (last > image->samples && epoch_of(work, last->tick) > found->last)
        last--;
    for (woke = last; woke > image->samples && !rested_before(image, woke); woke--)
        continue;
    for (began = woke; rested_before(image, began); began--)
        continue;
    size_t waking = epoch_of(work, woke->tick), quarter = (found->last - found->first) / 4;
    double since = by_epoch->value[found->last] - by_epoch->value[waking];
    if (began == woke || waking + quarter < found->first || since < NEARLY_ALL * found->growth.gain)
        return false;
    double late = quantile_of_totals(last - (last - woke) / 4, last + 1, 0.5);
    return late - quantile_of_totals(began, woke, NEARLY_ALL) < since / 2;
}
