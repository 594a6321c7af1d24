#include "reports/load/scheduled.h"

#include "common/folder.h"
#include "common/scheduler.h"
#include "reports/load/directory.h"
#include "reports/model/run.h"

#include <limits.h>

static int compare_paths(gconstpointer first, gconstpointer second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static void add_trees(GPtrArray *trees, const char *job_folder)
{
    g_autoptr(GDir) listing = g_dir_open(job_folder, 0, NULL);
    for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
        g_autofree char *link = g_build_filename(job_folder, entry, NULL);
        if (g_file_test(link, G_FILE_TEST_IS_SYMLINK))
            g_ptr_array_add(trees, g_steal_pointer(&link));
    }
}

/* An array's id stands for all of its tasks. */
static void add_trees_by_id(GPtrArray *trees, const char *directory, const char *id)
{
    g_autofree char *name = g_strconcat(JOB_PREFIX, id, NULL), *of_array = g_strconcat(name, "_", NULL);
    make_job_id_safe(name);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
        g_autofree char *folder = g_build_filename(directory, entry, NULL);
        if (strcmp(entry, name) == 0 || g_str_has_prefix(entry, of_array))
            add_trees(trees, folder);
    }
}

/* Where the caller's own job records by default, or else a job that was submitted from here. */
static char *submitted_jobs_directory(void)
{
    char path[PATH_MAX];
    const char *submitted_from = scheduled_job().directory;
    directory_for_jobs(submitted_from ? submitted_from : ".", path);
    return g_strdup(path);
}

static void look_up_id(GPtrArray *trees, const char *id, char **problem)
{
    g_autofree char *directory = variable("MLEAK_DIR") ? usual_directory() : submitted_jobs_directory();
    add_trees_by_id(trees, directory, id);
    if (!trees->len && g_ascii_isdigit(id[0])) /* any other name is more likely a file's */
        *problem = g_strdup_printf("there is no file %s, and no job with that id in %s; run this where the "
                                   "job was submitted, with the MLEAK_DIR that it had",
                                   id, directory);
}

/* A tree that has gone is an error, as the rest would pass for the whole job. */
static GPtrArray *files_of_trees(GPtrArray *trees, char **problem)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_ptr_array_sort(trees, compare_paths);
    FOR_EACH (const char, tree, trees) {
        if (!g_hash_table_add(names, g_path_get_basename(tree)))
            continue;
        g_autoptr(GPtrArray) own = find_newest_run(tree, problem);
        if (!own)
            return NULL;
        FOR_EACH (const char, file, own)
            g_ptr_array_add(files, g_strdup(file));
    }
    return g_steal_pointer(&files);
}

static bool is_default_of_this_job(const char *path)
{
    char usual[PATH_MAX];
    default_directory(usual);
    return !variable("MLEAK_DIR") && scheduled_job().directory && strcmp(path, usual) == 0;
}

GPtrArray *find_run_or_job(const char *path, char **problem)
{
    g_autoptr(GPtrArray) trees = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *name = g_path_get_basename(path), *submitted = submitted_jobs_directory(), *why = NULL;
    if (is_default_of_this_job(path) && is_private_directory(submitted))
        return find_newest_run(submitted, problem);
    if (g_str_has_prefix(name, JOB_PREFIX))
        add_trees(trees, path);
    if (!strchr(path, '/') && !g_file_test(path, G_FILE_TEST_EXISTS))
        look_up_id(trees, path, &why);
    if (why) {
        *problem = g_steal_pointer(&why);
        return NULL;
    }
    return trees->len ? files_of_trees(trees, problem) : find_newest_run(path, problem);
}
