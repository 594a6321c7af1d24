#include "reports/analysis/compare.h"

#include "reports/gate/identity.h"
#include "reports/model/environment.h"

#include <math.h>

static void add_finding_pair(GPtrArray *pairs, const struct finding *first, const struct finding *second)
{
    struct finding_pair *pair = g_new(struct finding_pair, 1);
    *pair = (struct finding_pair){{first, second}};
    g_ptr_array_add(pairs, pair);
}

/* Lists every id of every finding, and beside it whose it is. */
static void list_ids(GPtrArray *findings, GPtrArray *ids, GPtrArray *owners)
{
    FOR_EACH (struct finding, finding, findings) {
        FOR_EACH (char, id, finding->ids) {
            g_ptr_array_add(ids, id);
            g_ptr_array_add(owners, finding);
        }
    }
}

static GPtrArray *pair_findings(GPtrArray *of_first, GPtrArray *of_second)
{
    GPtrArray *pairs = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) ids = g_ptr_array_new(), owners = g_ptr_array_new();
    g_autoptr(GPtrArray) other_ids = g_ptr_array_new(), other_owners = g_ptr_array_new();
    list_ids(of_first, ids, owners);
    list_ids(of_second, other_ids, other_owners);
    g_autofree int *partners = pair_ids(ids, other_ids);
    g_autoptr(GHashTable) paired = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ids->len; i++) {
        if (partners[i] < 0)
            continue;
        struct finding *first = owners->pdata[i], *second = other_owners->pdata[partners[i]];
        if (g_hash_table_add(paired, first) + g_hash_table_add(paired, second))
            add_finding_pair(pairs, first, second);
    }
    for (int side = 0; side < 2; side++)
        FOR_EACH (const struct finding, finding, side ? of_second : of_first)
            if (!g_hash_table_contains(paired, finding))
                add_finding_pair(pairs, side ? NULL : finding, side ? finding : NULL);
    return pairs;
}

static void setting_pair_free(struct setting_pair *pair)
{
    g_free(pair->name);
    g_free(pair->in[0]);
    g_free(pair->in[1]);
    g_free(pair);
}

static void note_setting(struct comparison *comparison, GHashTable *by_name, int side, struct setting setting)
{
    struct setting_pair *pair = g_hash_table_lookup(by_name, setting.name);
    if (!pair) {
        pair = g_new(struct setting_pair, 1);
        *pair = (struct setting_pair){g_strdup(setting.name), .is_variable = setting.is_variable};
        g_hash_table_insert(by_name, pair->name, pair);
        g_ptr_array_add(comparison->settings, pair);
    }
    g_free(pair->in[side]);
    pair->in[side] = g_strdup(setting.value);
}

static void compare_settings(struct comparison *comparison, const struct image *const *images)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (int side = 0; side < 2; side++) {
        char **command = images[side]->command;
        g_autofree char *arguments = g_strjoinv(" ", command + (command[0] != NULL));
        note_setting(comparison, by_name, side, (struct setting){"arguments", arguments, false});
        note_setting(comparison, by_name, side, (struct setting){"host", images[side]->host, false});
        g_autoptr(GPtrArray) settings = settings_of(images[side]);
        FOR_EACH (const struct setting, setting, settings)
            note_setting(comparison, by_name, side, *setting);
    }
    for (guint i = comparison->settings->len; i--;) {
        const struct setting_pair *pair = comparison->settings->pdata[i];
        if (g_strcmp0(pair->in[0], pair->in[1]) == 0)
            g_ptr_array_remove_index(comparison->settings, i);
    }
}

static void library_pair_free(struct library_pair *pair)
{
    g_free(pair->name);
    g_free(pair);
}

static bool is_same_build(const struct library *one, const struct library *other)
{
    return one && other && strcmp(one->name, other->name) == 0 &&
           g_strcmp0(one->compiler, other->compiler) == 0 &&
           is_same_build_id(&one->build_id, &other->build_id);
}

static void note_library(struct comparison *comparison, GHashTable *by_name, int side,
                         const struct library *library)
{
    g_autofree char *name = library_stem(library->name);
    struct library_pair *pair = g_hash_table_lookup(by_name, name);
    if (pair && pair->in[side]) { /* many Python packages have a _core or a _utils */
        g_autofree char *folder = g_path_get_dirname(library->path), *stem = name;
        name = g_strconcat(last_part(folder), "/", stem, NULL);
        pair = g_hash_table_lookup(by_name, name);
    }
    if (!pair) {
        pair = g_new0(struct library_pair, 1);
        pair->name = g_steal_pointer(&name);
        g_hash_table_insert(by_name, pair->name, pair);
        g_ptr_array_add(comparison->libraries, pair);
    }
    pair->in[side] = library;
}

/* By their stems: a stack has the name that a library was loaded by, which may be a link to its file. */
static GHashTable *find_suspects(const struct comparison *comparison)
{
    GHashTable *stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const struct finding_pair, pair, comparison->findings) {
        const struct finding *finding = pair->in[0] ? pair->in[0] : pair->in[1];
        if (!finding || (pair->in[0] && pair->in[1]))
            continue;
        if (finding->private_pool)
            g_hash_table_add(stems, library_stem(finding->private_pool->path));
        FOR_EACH (const struct location, location, finding->trace.stack)
            if (location->frame->module && location->kind != CODE_PLUMBING)
                g_hash_table_add(stems, library_stem(location->frame->module->path));
    }
    return stems;
}

static int order_libraries(gconstpointer first, gconstpointer second)
{
    const struct library_pair *one = *(struct library_pair *const *)first,
                              *other = *(struct library_pair *const *)second;
    return one->suspect != other->suspect ? other->suspect - one->suspect : strcmp(one->name, other->name);
}

static void compare_libraries(struct comparison *comparison, const struct image *const *images)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal),
                          suspects = find_suspects(comparison);
    for (int side = 0; side < 2; side++) {
        g_autoptr(GPtrArray) libraries = libraries_of(images[side]);
        FOR_EACH (const struct library, library, libraries)
            note_library(comparison, by_name, side, library);
    }
    for (guint i = comparison->libraries->len; i--;) {
        struct library_pair *pair = comparison->libraries->pdata[i];
        pair->suspect = g_hash_table_contains(suspects, last_part(pair->name));
        if (is_same_build(pair->in[0], pair->in[1]))
            g_ptr_array_remove_index_fast(comparison->libraries, i);
    }
    g_ptr_array_sort(comparison->libraries, order_libraries);
}

static double gap_between(const struct finding_pair *pair)
{
    return fabs((pair->in[0] ? pair->in[0]->bytes : 0) - (pair->in[1] ? pair->in[1]->bytes : 0));
}

static int by_gap(gconstpointer first, gconstpointer second)
{
    double one = gap_between(*(struct finding_pair *const *)first),
           other = gap_between(*(struct finding_pair *const *)second);
    return (one < other) - (one > other);
}

void compare_reports(struct comparison *comparison)
{
    const struct report *first = comparison->reports[0], *second = comparison->reports[1];
    comparison->findings = pair_findings(first->findings, second->findings);
    comparison->accumulations = pair_findings(first->accumulations, second->accumulations);
    g_ptr_array_sort(comparison->accumulations, by_gap);
    comparison->peaks = pair_peaks(first, second);
    comparison->settings = g_ptr_array_new_with_free_func((GDestroyNotify)setting_pair_free);
    comparison->libraries = g_ptr_array_new_with_free_func((GDestroyNotify)library_pair_free);
    const struct image *images[] = {typical_image(comparison->reports[0]->run),
                                    typical_image(comparison->reports[1]->run)};
    if (images[0] && images[1]) {
        compare_settings(comparison, images);
        compare_libraries(comparison, images);
    }
}

void comparison_clear(struct comparison *comparison)
{
    g_ptr_array_unref(comparison->findings);
    g_ptr_array_unref(comparison->accumulations);
    g_ptr_array_unref(comparison->peaks);
    g_ptr_array_unref(comparison->settings);
    g_ptr_array_unref(comparison->libraries);
}
