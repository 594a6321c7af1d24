#include "reports/load/directory.h"

#include "common/folder.h"
#include "reports/load/keepers.h"
#include "reports/load/trees.h"

#include <glib/gstdio.h>
#include <limits.h>

enum { TREES_KEPT = 20 };

/* Oldest first. */
static GPtrArray *survey_subfolders(GDir *listing, const char *directory)
{
    GPtrArray *trees = g_ptr_array_new_with_free_func((GDestroyNotify)tree_free);
    for (const char *entry; (entry = g_dir_read_name(listing));) {
        g_autofree char *folder = g_build_filename(directory, entry, NULL);
        if (g_str_has_prefix(entry, TREE_PREFIX) && g_file_test(folder, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(trees, survey_tree(folder));
    }
    sort_trees(trees);
    return trees;
}

static void add_newest_run(GPtrArray *files, GPtrArray *trees)
{
    g_autoptr(GPtrArray) runs = group_into_runs(trees);
    FOR_EACH (GPtrArray, run, runs) {
        if (run->pdata[run->len - 1] != trees->pdata[trees->len - 1])
            continue;
        FOR_EACH (const struct tree, tree, run)
            add_tree_files(files, tree);
    }
}

GPtrArray *find_newest_run(const char *path, char **problem)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_add(files, g_strdup(path));
        return g_steal_pointer(&files);
    }

    g_autoptr(GDir) listing = open_listing(path, problem);
    if (!listing)
        return NULL;
    g_autoptr(GPtrArray) trees = survey_subfolders(listing, path);
    struct tree *itself = survey_tree(path);
    bool is_tree = itself->readable || (!trees->len && (itself->files->len || itself->started));
    if (is_tree) {
        g_ptr_array_add(trees, itself);
        sort_trees(trees);
    }
    if (trees->len)
        add_newest_run(files, trees);
    else
        *problem = g_strdup_printf("no run has been recorded in %s", path);
    if (!is_tree) {
        add_tree_files(files, itself); /* strays that cannot be read, which the user should hear of */
        tree_free(itself);
    }
    return trees->len ? g_steal_pointer(&files) : NULL;
}

char *usual_directory(void)
{
    char path[PATH_MAX];
    default_directory(path);
    return g_strdup(variable("MLEAK_DIR") ? variable("MLEAK_DIR") : path);
}

static void delete_with_keepers(const char *path)
{
    g_autofree char *keepers = keepers_path(path), *draft = keepers_draft_path(path);
    g_unlink(keepers);
    g_unlink(draft);
    g_unlink(path);
}

void prune_default_directory(const char *new_folder)
{
    char directory[PATH_MAX];
    default_directory(directory);
    bool is_default =
        new_folder && g_str_has_prefix(new_folder, directory) && new_folder[strlen(directory)] == '/';
    g_autoptr(GDir) listing =
        is_default && is_private_directory(directory) ? g_dir_open(directory, 0, NULL) : NULL;
    if (!listing)
        return;
    g_autoptr(GPtrArray) trees = survey_subfolders(listing, directory);
    for (guint i = 0; i + TREES_KEPT < trees->len; i++) {
        const struct tree *tree = trees->pdata[i], *newest = trees->pdata[trees->len - 1];
        /* A job with many ranks has many trees, and a long one may have ended only now. */
        bool recent = tree->ended > ((struct tree *)trees->pdata[trees->len - TREES_KEPT])->started;
        if (tree->running || recent || (tree->name[0] && strcmp(tree->name, newest->name) == 0))
            continue;
        FOR_EACH (char, path, tree->files)
            delete_with_keepers(path);
        g_rmdir(tree->folder);
    }
}
