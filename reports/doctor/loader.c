#include "reports/doctor/loader.h"

#include "common/folder.h"

#include <dlfcn.h>
#include <glob.h>
#include <sys/auxv.h>

enum family family_of(const char *name)
{
    static const char *const others[] = {"libcuda.so",  "libcudnn_",   "libcublasLt.",  "libcufft",
                                         "libcurand.",  "libcusolver", "libcusparse",   "libcufile.",
                                         "libcutensor", "libnvrtc",    "libnvJitLink.", "libnvToolsExt.",
                                         "libnvshmem",  "libnvidia-"};
#define X(id, stem, title)                                                      \
    if (g_str_has_prefix(name, stem ".so") || g_str_has_prefix(name, stem "-")) \
        return FAMILY_##id;
    FAMILIES(X)
#undef X
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (g_str_has_prefix(name, others[i]) && strstr(name, ".so"))
            return FAMILY_OTHER;
    return FAMILY_NONE;
}

GHashTable *new_library_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void add_library(GHashTable *table, const char *name, const char *path)
{
    if (family_of(name) != FAMILY_NONE && !g_hash_table_contains(table, name) &&
        g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_hash_table_insert(table, g_strdup(name), g_strdup(path));
}

void add_libraries_in(GHashTable *table, const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        add_library(table, name, path);
    }
}

/* Both ldconfig and the loader print "\tNAME (...) => PATH (...)". */
static GHashTable *read_listing(char **command, char **variables)
{
    GHashTable *table = new_library_table();
    g_autofree char *listing = NULL;
    if (!g_spawn_sync(NULL, command, variables, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listing, NULL, NULL,
                      NULL))
        return table;
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *name = g_strchug(*line), *path = strstr(name, " => "), *address = g_strrstr(name, " (0x");
        if (!path)
            continue;
        if (address)
            *address = '\0';
        path += strlen(" => ");
        name[strcspn(name, " ")] = '\0';
        if (!g_hash_table_contains(table, name))
            g_hash_table_insert(table, g_strdup(name),
                                strcmp(path, "not found") == 0 ? NULL : g_strdup(path));
    }
    return table;
}

GHashTable *libraries_on_path(void)
{
    GHashTable *table = new_library_table();
    g_auto(GStrv) folders = g_strsplit_set(variable("LD_LIBRARY_PATH") ?: "", ":;", -1);
    for (char **folder = folders; *folder; folder++)
        add_libraries_in(table, **folder ? *folder : ".");
    g_autoptr(GHashTable) cache = read_listing((char *[]){"/sbin/ldconfig", "-p", NULL}, NULL);
    g_autoptr(GList) names = sorted_names(cache);
    for (GList *name = names; name; name = name->next)
        add_library(table, name->data, g_hash_table_lookup(cache, name->data) ?: "");
    return table;
}

static void add_toolkit(GHashTable *table, const char *home)
{
    static const char *const places[] = {"lib64", "lib", "extras/CUPTI/lib64"};
    for (size_t i = 0; home && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *folder = g_build_filename(home, places[i], NULL);
        add_libraries_in(table, folder);
    }
}

GHashTable *libraries_elsewhere(GHashTable *found)
{
    GHashTable *table = new_library_table();
    add_toolkit(table, variable("CUDA_HOME"));
    add_toolkit(table, variable("CUDA_PATH"));
    add_toolkit(table, variable("CONDA_PREFIX"));
    g_autoptr(GList) names = sorted_names(found);
    for (GList *name = names; name; name = name->next) {
        g_autofree char *folder = g_path_get_dirname(g_hash_table_lookup(found, name->data));
        g_autofree char *home = g_path_get_dirname(folder);
        add_toolkit(table, family_of(name->data) == FAMILY_RUNTIME ? home : NULL);
    }
    glob_t homes = {0};
    glob("{/usr/local,/opt}/cuda*", GLOB_BRACE, NULL, &homes);
    for (size_t i = 0; i < homes.gl_pathc; i++)
        add_toolkit(table, homes.gl_pathv[i]);
    globfree(&homes);
    return table;
}

GHashTable *trace_loading(const char *file, const char *extra)
{
    Dl_info loader;
    if (!dladdr((void *)getauxval(AT_BASE), &loader))
        return new_library_table();
    g_auto(GStrv) variables = g_environ_setenv(g_get_environ(), "LD_TRACE_LOADED_OBJECTS", "1", true);
    variables = g_environ_setenv(variables, "LD_PRELOAD", extra ? extra : "", true);
    return read_listing((char *[]){(char *)loader.dli_fname, (char *)file, NULL}, variables);
}

GList *sorted_names(GHashTable *table)
{
    return g_list_sort(g_hash_table_get_keys(table), (GCompareFunc)strcmp);
}
