#include "reports/load/trees.h"

#include "common/system.h"
#include "reports/load/capture.h"
#include "reports/load/processes.h"

#include <errno.h>
#include <unistd.h>

#define NS_PER_SECOND ((uint64_t)1000000000)

enum { LONGEST_STAGGER_SECONDS = 60 };

GDir *open_listing(const char *path, char **problem)
{
    /* g_dir_open loses errno. */
    GDir *listing = access(path, R_OK) == 0 ? g_dir_open(path, 0, NULL) : NULL;
    if (!listing)
        *problem = g_strdup_printf("cannot read %s: %s", path, g_strerror(errno));
    return listing;
}

void tree_free(struct tree *tree)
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
    tree->silent |= !running && image->end == MLEAK_END_NONE && image->machine != machine_identity();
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

struct tree *survey_tree(const char *folder)
{
    struct tree *tree = g_new(struct tree, 1);
    *tree = (struct tree){.folder = g_strdup(folder),
                          .files = g_ptr_array_new_with_free_func(g_free),
                          .members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_autofree char *name = g_path_get_basename(folder);
    if (g_str_has_prefix(name, TREE_PREFIX)) /* which dates a tree whose captures cannot */
        tree->started = g_ascii_strtoull(name + strlen(TREE_PREFIX), NULL, 10) * 1000;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    tree->damaged = !listing;
    for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
        bool is_capture = g_str_has_suffix(entry, MLEAK_CAPTURE_SUFFIX);
        if (!is_capture && !g_str_has_suffix(entry, MLEAK_UNFINISHED_SUFFIX) &&
            !g_str_has_suffix(entry, MLEAK_DEATH_SUFFIX) && !g_str_has_suffix(entry, MLEAK_CHILD_SUFFIX))
            continue;
        char *path = g_build_filename(folder, entry, NULL);
        g_ptr_array_add(tree->files, path);
        struct image *image = is_capture ? peek_at_capture(path) : NULL;
        tree->damaged |= is_capture && !image;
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

void sort_trees(GPtrArray *trees)
{
    g_ptr_array_sort(trees, compare_starts);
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

/* The latest run of one name. */
struct open_run {
    GPtrArray *trees;
    GHashTable *members;
    uint64_t ended;
};

static void open_run_free(struct open_run *run)
{
    g_hash_table_unref(run->members);
    g_free(run);
}

GPtrArray *group_into_runs(GPtrArray *trees)
{
    GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) latest =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)open_run_free);
    FOR_EACH (struct tree, tree, trees) {
        struct open_run *run = tree->name[0] ? g_hash_table_lookup(latest, tree->name) : NULL;
        if (!run || !continues(tree, run->ended, run->members)) {
            run = g_new(struct open_run, 1);
            *run = (struct open_run){g_ptr_array_new(), .members = g_hash_table_new(g_str_hash, g_str_equal)};
            g_hash_table_insert(latest, tree->name, run);
            g_ptr_array_add(runs, run->trees);
        }
        g_ptr_array_add(run->trees, tree);
        g_autofree void **own = g_hash_table_get_keys_as_array(tree->members, NULL);
        for (void **member = own; *member; member++)
            g_hash_table_add(run->members, *member);
        run->ended = MAX(run->ended, tree->ended);
    }
    return runs;
}

void add_tree_files(GPtrArray *files, const struct tree *tree)
{
    FOR_EACH (char, path, tree->files)
        g_ptr_array_add(files, g_strdup(path));
}
