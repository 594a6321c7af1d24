/* GPU memory that was taken from the driver whole, and handed out by a pool that mleak cannot see into. */
#include "reports/analysis/gaps.h"
#include "reports/model/environment.h"

#include <math.h>

#define JAX_VARIABLE "XLA_PYTHON_CLIENT_ALLOCATOR"

static const char *const jax_paths[] = {"/jax/__init__.py",      "/jax/_src/",      "/jaxlib/",
                                        "/jax_plugins/",         "xla_cuda_plugin", "xla_extension",
                                        "pjrt_c_api_gpu_plugin", "libjax_common"};

/* With these, JAX takes each buffer from the driver. */
static const char *const direct_allocators[] = {"platform", "cuda_async", NULL};

static bool is_jaxs(const char *path)
{
    for (size_t i = 0; path && i < G_N_ELEMENTS(jax_paths); i++)
        if (strstr(path, jax_paths[i]))
            return true;
    return false;
}

static bool comes_from_jax(const struct site *site)
{
    const struct stack *at = site->stack;
    while (at && !is_jaxs(at->frame->module ? at->frame->module->path : at->frame->path))
        at = at->caller;
    return at != NULL;
}

static bool jax_has_no_pool(const struct image *image)
{
    g_autoptr(GPtrArray) settings = settings_of(image);
    FOR_EACH (const struct setting, setting, settings) {
        g_autofree char *value = g_ascii_strdown(setting->value, -1);
        if (strcmp(setting->name, JAX_VARIABLE) == 0)
            return g_strv_contains(direct_allocators, value);
    }
    return false;
}

void note_hidden_pools(const struct judge *judge, struct report *report)
{
    double jaxs = 0;
    FOR_EACH (const struct site, site, judge->image->sites) {
        if (site->resource != MLEAK_GPU || !site->pool || !site->pool->is_driver)
            continue;
        double bytes = fmax((double)site->held.bytes, (double)site->bytes_at_peak);
        double capacity = (double)site->pool->capacity;
        if (comes_from_jax(site))
            jaxs += bytes;
        else if (capacity && bytes >= capacity / 2 * MAX(site->peak_count, 1))
            report->huge_gpu_block = fmax(report->huge_gpu_block, bytes);
    }
    if (jaxs > judge->floor_bytes && !jax_has_no_pool(judge->image))
        add_once(report->losses,
                 "JAX took its GPU pool whole, and mleak cannot see what grows inside it; set " JAX_VARIABLE
                 "=platform for this run, which shows each buffer");
}
