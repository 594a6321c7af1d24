#include "reports/analysis/devices.h"

#include <math.h>

/* The GPU that the site's memory is on, or -1. */
static int device_of(const struct site *site)
{
    return site->resource == MLEAK_GPU && site->pool ? site->pool->device : -1;
}

GArray *devices_of(const struct image *image)
{
    GArray *devices = g_array_new(false, false, sizeof(int));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH (const struct pool, pool, image->pools) {
        int device = pool->device;
        if (pool->resource == MLEAK_GPU && device >= 0 && pool->allocations &&
            g_hash_table_add(seen, GINT_TO_POINTER(device)))
            g_array_append_val(devices, device);
    }
    return devices;
}

void sum_device(const struct judge *judge, int device, struct device_curves *sum)
{
    struct curves direct = {0}, pooled = {0}, leaks = {0}, segments = {0};
    g_autoptr(GHashTable) with_segments = g_hash_table_new(NULL, NULL);
    FOR_EACH (const struct site, site, judge->image->segments) {
        if (device_of(site) == device) {
            add_site_curves(judge->axis, site, &segments);
            g_hash_table_add(with_segments, (void *)site->pool);
        }
    }
    FOR_EACH (const struct site, site, judge->image->sites) {
        if (device_of(site) != device)
            continue;
        add_site_curves(judge->axis, site,
                        g_hash_table_contains(with_segments, site->pool) ? &pooled : &direct);
        if (is_leaking(judge, site))
            add_site_curves(judge->axis, site, &leaks);
    }
    sum->leaks = leaks.bytes;
    for (size_t i = 0; i < judge->axis->count; i++) {
        sum->live.value[i] = direct.bytes.value[i] + pooled.bytes.value[i];
        sum->cached.value[i] = fmax(segments.bytes.value[i] - pooled.bytes.value[i], 0);
    }
}
