#include "reports/load/directory.h"

#include "capture/format.h"
#include "common/folder.h"
#include "reports/load/capture.h"
#include "reports/load/keepers.h"
#include "reports/load/processes.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <limits.h>
#include <unistd.h>

#define TREE_PREFIX "run-"
#define NS_PER_SECOND ((uint64_t)1000000000)

enum { TREES_KEPT = 20, LONGEST_STAGGER_SECONDS = 60 };

struct tree {
    char *folder;
    GPtrArray *files;
    GHashTable *members; /* the ranks that it holds, or else its host */
    char name[MLEAK_RUN_SIZE];
    uint64_t started, ended;
    bool readable, running;
};

static void tree_free(struct tree *tree)
{
    g_free(tree->folder);
    g_ptr_array_unref(tree->files);
    g_hash_table_unref(tree->members);
    g_free(tree);
}

static void note_image(struct tree *tree, const struct image *image)
{
    bool running = is_running(image);
    tree->started = tree->readable ? MIN(tree->started, image->started_ns) : image->started_ns;
    tree->ended = MAX(tree->ended, last_seen_ns(image));
    /* Only the root keeps a tree open: a daemon left by an old run must not join that run to the next. */
    if (running && image->is_root)
        tree->ended = UINT64_MAX;
    tree->running |= running;
    tree->readable = true;
    if (image->run_name[0] && (!tree->name[0] || image->is_root))
        g_strlcpy(tree->name, image->run_name, sizeof tree->name);
    g_autofree char *member =
        image->rank >= 0 ? g_strdup_printf("rank %d", image->rank) : g_strdup(image->host);
    if (image->rank >= 0 || image->is_root)
        g_hash_table_add(tree->members, g_steal_pointer(&member));
}

static int compare_paths(gconstpointer first, gconstpointer second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static struct tree *survey(const char *folder)
{
    struct tree *tree = g_new(struct tree, 1);
    *tree = (struct tree){.folder = g_strdup(folder),
                          .files = g_ptr_array_new_with_free_func(g_free),
                          .members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_autofree char *name = g_path_get_basename(folder);
    if (g_str_has_prefix(name, TREE_PREFIX)) /* which dates a tree whose captures cannot */
        tree->started = g_ascii_strtoull(name + strlen(TREE_PREFIX), NULL, 10) * 1000;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
        bool is_capture = g_str_has_suffix(entry, MLEAK_CAPTURE_SUFFIX);
        if (!is_capture && !g_str_has_suffix(entry, MLEAK_UNFINISHED_SUFFIX) &&
            !g_str_has_suffix(entry, MLEAK_DEATH_SUFFIX) && !g_str_has_suffix(entry, MLEAK_CHILD_SUFFIX))
            continue;
        char *path = g_build_filename(folder, entry, NULL);
        g_ptr_array_add(tree->files, path);
        struct image *image = is_capture ? peek_at_capture(path) : NULL;
        if (image) {
            note_image(tree, image);
            image_free(image);
        }
    }
    g_ptr_array_sort(tree->files, compare_paths);
    return tree;
}

static int compare_starts(gconstpointer first, gconstpointer second)
{
    const struct tree *one = *(struct tree *const *)first, *other = *(struct tree *const *)second;
    return (one->started > other->started) - (one->started < other->started);
}

/* Oldest first. */
static GPtrArray *survey_subfolders(GDir *listing, const char *directory)
{
    GPtrArray *trees = g_ptr_array_new_with_free_func((GDestroyNotify)tree_free);
    for (const char *entry; (entry = g_dir_read_name(listing));) {
        g_autofree char *folder = g_build_filename(directory, entry, NULL);
        if (g_str_has_prefix(entry, TREE_PREFIX) && g_file_test(folder, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(trees, survey(folder));
    }
    g_ptr_array_sort(trees, compare_starts);
    return trees;
}

/* A launcher's name for a job can come round again, so the name is not enough. Trees belong together if they
 * ran at the same time, or if they are different ranks that only just missed each other. */
static bool continues(const struct tree *tree, uint64_t run_ended, GHashTable *run_members)
{
    if (tree->started <= run_ended)
        return true;
    g_autofree void **members = g_hash_table_get_keys_as_array(tree->members, NULL);
    for (void **member = members; *member; member++)
        if (g_hash_table_contains(run_members, *member))
            return false;
    return tree->started - run_ended < LONGEST_STAGGER_SECONDS * NS_PER_SECOND;
}

static void add_files(GPtrArray *files, const struct tree *tree)
{
    FOR_EACH (char, path, tree->files)
        g_ptr_array_add(files, g_strdup(path));
}

static void add_newest_run(GPtrArray *files, GPtrArray *trees)
{
    const struct tree *newest = trees->pdata[trees->len - 1];
    g_autoptr(GHashTable) members = g_hash_table_new(g_str_hash, g_str_equal);
    uint64_t ended = 0;
    FOR_EACH (const struct tree, tree, trees) {
        if (tree != newest && (!newest->name[0] || strcmp(tree->name, newest->name) != 0))
            continue;
        if (!continues(tree, ended, members)) {
            g_ptr_array_set_size(files, 0);
            g_hash_table_remove_all(members);
        }
        add_files(files, tree);
        g_autofree void **own = g_hash_table_get_keys_as_array(tree->members, NULL);
        for (void **member = own; *member; member++)
            g_hash_table_add(members, *member);
        ended = MAX(ended, tree->ended);
    }
}

GPtrArray *find_newest_run(const char *path, char **problem)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_add(files, g_strdup(path));
        return g_steal_pointer(&files);
    }

    /* g_dir_open loses errno. */
    g_autoptr(GDir) listing = access(path, R_OK) == 0 ? g_dir_open(path, 0, NULL) : NULL;
    if (!listing) {
        *problem = g_strdup_printf("cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GPtrArray) trees = survey_subfolders(listing, path);
    struct tree *itself = survey(path);
    bool is_tree = itself->readable || (!trees->len && (itself->files->len || itself->started));
    if (is_tree) {
        g_ptr_array_add(trees, itself);
        g_ptr_array_sort(trees, compare_starts);
    }
    if (trees->len)
        add_newest_run(files, trees);
    else
        *problem = g_strdup_printf("no run has been recorded in %s", path);
    if (!is_tree) {
        add_files(files, itself); /* strays that cannot be read, which the user should hear of */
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
