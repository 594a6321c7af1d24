#include "reports/model/environment.h"

#include "reports/model/allocators.h"
#include "reports/model/process_names.h"

static const struct image *forked_from(const struct image *image)
{
    return image->is_forked ? image->origin : NULL;
}

static void add_if_new(GPtrArray *settings, GHashTable *names, struct setting setting)
{
    if (names_a_process(&setting) || !g_hash_table_add(names, (void *)setting.name))
        return;
    /* One block, so that a value that was worked out here goes with it. */
    size_t size = strlen(setting.value) + 1;
    struct setting *copy = g_malloc(sizeof *copy + size);
    *copy = setting;
    copy->value = memcpy(copy + 1, setting.value, size);
    g_ptr_array_add(settings, copy);
}

static int compare_settings(gconstpointer first, gconstpointer second)
{
    const struct setting *one = *(struct setting *const *)first, *other = *(struct setting *const *)second;
    return one->is_variable != other->is_variable ? one->is_variable - other->is_variable
                                                  : strcmp(one->name, other->name);
}

GPtrArray *settings_of(const struct image *image)
{
    GPtrArray *settings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    add_if_new(settings, names, (struct setting){"allocator", heap_allocators[image->allocator].name, false});
    for (; image; image = forked_from(image)) {
        for (guint i = image->settings->len; i--;)
            add_if_new(settings, names, *(struct setting *)image->settings->pdata[i]);
        FOR_EACH (struct library, library, image->libraries) {
            g_autofree char *version =
                g_str_has_prefix(library->name, "libcudart") ? library_version(library) : NULL;
            if (version)
                add_if_new(settings, names, (struct setting){"cuda_runtime", version, false});
        }
    }
    g_ptr_array_sort(settings, compare_settings);
    return settings;
}

static int compare_libraries(gconstpointer first, gconstpointer second)
{
    return strcmp((*(struct library *const *)first)->name, (*(struct library *const *)second)->name);
}

GPtrArray *libraries_of(const struct image *image)
{
    GPtrArray *libraries = g_ptr_array_new();
    for (; image; image = forked_from(image))
        FOR_EACH (struct library, library, image->libraries)
            g_ptr_array_add(libraries, library);
    g_ptr_array_sort(libraries, compare_libraries);
    return libraries;
}

const struct image *typical_image(const struct run *run)
{
    const struct process *best = NULL;
    FOR_EACH (const struct process, process, run->processes) {
        int preference = best ? is_part_of_job(process->image) - is_part_of_job(best->image) : 1;
        if (preference > 0 || (!preference && process->peak_resident > best->peak_resident))
            best = process;
    }
    return best ? best->image : NULL;
}

char *library_version(const struct library *library)
{
    const char *suffix = strstr(library->name, ".so.");
    return suffix && g_ascii_isdigit(suffix[4]) ? g_strdup(suffix + 4) : NULL;
}

char *library_build_id(const struct library *library)
{
    GString *digits = g_string_new(NULL);
    for (uint32_t i = 0; i < library->build_id.length; i++)
        g_string_append_printf(digits, "%02x", library->build_id.bytes[i]);
    return g_string_free(digits, !digits->len);
}
