/* Sums over an image's sites. */
#include "reports/analysis/judge.h"

#include <math.h>

static bool is_unblamed(const struct judge *judge, const struct site *site, enum mleak_resource resource)
{
    return site->resource == resource && !site->is_startup && !site->is_overflow &&
           !(site->stack && site->stack->shows & SHOWS_TEARDOWN) &&
           !g_hash_table_contains(judge->blamed, site);
}

GPtrArray *unblamed_sites(const struct judge *judge, enum mleak_resource resource)
{
    GPtrArray *sites = g_ptr_array_new();
    FOR_EACH (struct site, site, judge->image->sites)
        if (is_unblamed(judge, site, resource))
            g_ptr_array_add(sites, site);
    return sites;
}

void sum_curves(const struct judge *judge, GPtrArray *sites, struct curves *sum)
{
    memset(sum, 0, sizeof *sum);
    FOR_EACH (struct site, site, sites)
        add_site_curves(&judge->phases->work, site, sum);
}

void total_curves(const struct judge *judge, enum mleak_resource resource, struct curves *total)
{
    memset(total, 0, sizeof *total);
    FOR_EACH (struct site, site, judge->image->sites)
        if (site->resource == resource && !site->is_startup)
            add_site_curves(&judge->phases->work, site, total);
}

double most_held_by(const struct site *site, bool by_count)
{
    double most = by_count ? fmax((double)site->held.count, site->open_epoch.low.count)
                           : fmax((double)site->held.bytes, site->open_epoch.low.bytes);
    for (uint32_t i = 0; i < site->history_length; i++)
        most = fmax(most, by_count ? site->history[i].low.count : site->history[i].low.bytes);
    return most;
}

const struct site *largest_site(GPtrArray *sites, bool by_count)
{
    const struct site *largest = sites->pdata[0];
    double most = 0;
    FOR_EACH (const struct site, site, sites) {
        double held = most_held_by(site, by_count);
        if (held > most)
            largest = site, most = held;
    }
    return largest;
}
