/* GPU memory that was taken from the driver whole, and handed out by a pool that mleak cannot see into. */
#include "reports/analysis/gaps.h"
#include "reports/model/environment.h"
#include "reports/support/text.h"

#include <math.h>

static bool is_from_gpu_driver(const struct site *site)
{
    return site->resource == MLEAK_GPU && site->pool && site->pool->is_driver;
}

static double most_held(const struct site *site)
{
    return (double)MAX(site->held.bytes, site->bytes_at_peak);
}

/* NULL if no known framework is on the site's stack. */
static const struct hidden_pool *hidden_pool_of(const struct site *site)
{
    for (const struct stack *at = site->stack; at; at = at->caller)
        for (const struct hidden_pool *pool = hidden_pools; pool->framework; pool++)
            if (contains_any(at->frame->module ? at->frame->module->path : at->frame->path, pool->paths))
                return pool;
    return NULL;
}

static bool is_turned_off(const struct hidden_pool *pool, const struct image *image)
{
    g_autoptr(GPtrArray) settings = settings_of(image);
    FOR_EACH (const struct setting, setting, settings) {
        g_autofree char *value = g_ascii_strdown(setting->value, -1);
        if (strcmp(setting->name, pool->variable) == 0)
            return g_strv_contains(pool->unpooled, value);
    }
    return false;
}

static double size_of(const struct hidden_pool *pool, const struct image *image)
{
    double bytes = 0;
    FOR_EACH (const struct site, site, image->sites)
        if (is_from_gpu_driver(site) && hidden_pool_of(site) == pool)
            bytes += most_held(site);
    return bytes;
}

static bool takes_half_a_gpu(const struct site *site)
{
    double capacity = (double)site->pool->capacity;
    return capacity && most_held(site) >= capacity / 2 * MAX(site->peak_count, 1);
}

void note_hidden_pools(const struct judge *judge, struct report *report)
{
    for (const struct hidden_pool *pool = hidden_pools; pool->framework; pool++)
        if (size_of(pool, judge->image) > judge->floor_bytes && !is_turned_off(pool, judge->image))
            add_remark_once(report->losses, (struct remark){REMARK_HIDDEN_POOL, .pool = pool});
    FOR_EACH (const struct site, site, judge->image->sites)
        if (is_from_gpu_driver(site) && takes_half_a_gpu(site) && !hidden_pool_of(site))
            report->huge_gpu_block = fmax(report->huge_gpu_block, most_held(site));
}
