#include "reports/load/running.h"

#include "common/system.h"
#include "reports/load/trees.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define NS_PER_SECOND ((uint64_t)1000000000)

/* A folder's time is coarse, so a file that is added within this long of the last may not change it. */
enum { COARSEST_STAMP_SECONDS = 2 };

/* A silent or unreadable tree can come to life with no sign on its folder. It is read again after a tenth of
 * the time for which it has been so. */
enum { QUIET_PER_WAIT = 10, LONGEST_WAIT_SECONDS = 300 };

struct known_tree {
    struct tree *tree;
    enum run_state state;
    uint64_t modified;    /* its folder, when it was surveyed */
    uint64_t active;      /* when it was last known to be */
    uint64_t valid_until; /* unless the folder changes */
};

struct run_finder {
    char *directory;
    GHashTable *known; /* by the tree's folder */
};

static void known_tree_free(struct known_tree *known)
{
    tree_free(known->tree);
    g_free(known);
}

static GHashTable *known_trees_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)known_tree_free);
}

struct run_finder *run_finder_new(const char *directory)
{
    struct run_finder *finder = g_new(struct run_finder, 1);
    *finder = (struct run_finder){g_strdup(directory), known_trees_new()};
    return finder;
}

void run_finder_free(struct run_finder *finder)
{
    g_hash_table_unref(finder->known);
    g_free(finder->directory);
    g_free(finder);
}

/* A job that cannot be traced leaves no capture, but the folder's name tells who made it: run-TIME-HOST-PID.
 */
static bool maker_is_running(const struct tree *tree)
{
    char host[MLEAK_HOST_SIZE];
    host_name(host, sizeof host);
    const char *dash = strrchr(tree->folder, '-');
    int pid = dash ? (int)g_ascii_strtoll(dash + 1, NULL, 10) : 0;
    g_autofree char *ending = g_strdup_printf("-%s-%d", host, pid);
    uint64_t started = pid > 0 && g_str_has_suffix(tree->folder, ending) ? process_started_ns(pid) : 0;
    /* A later user of the pid began after the folder was made. */
    return started && started < tree->started + NS_PER_SECOND;
}

static enum run_state state_of(const struct tree *tree)
{
    if (tree->running || (!tree->readable && maker_is_running(tree)))
        return RUN_RUNNING;
    return tree->damaged ? RUN_UNREADABLE : tree->silent ? RUN_SILENT : RUN_ENDED;
}

static struct known_tree *survey(const char *folder, uint64_t modified, uint64_t active, uint64_t now)
{
    struct tree *tree = survey_tree(folder);
    struct known_tree *known = g_new(struct known_tree, 1);
    *known = (struct known_tree){tree, state_of(tree), modified, .valid_until = 0};
    known->active = known->state == RUN_RUNNING ? now : MIN(MAX(active, MAX(modified, tree->ended)), now);
    if (known->state == RUN_RUNNING || now < modified + COARSEST_STAMP_SECONDS * NS_PER_SECOND)
        return known;
    uint64_t wait = MIN((now - known->active) / QUIET_PER_WAIT, LONGEST_WAIT_SECONDS * NS_PER_SECOND);
    known->valid_until = known->state == RUN_ENDED ? UINT64_MAX : now + wait;
    return known;
}

/* Takes what is known of the folder out of `before`. NULL if it is not a folder. */
static struct known_tree *look_at(const char *folder, GHashTable *before, uint64_t now)
{
    struct stat status = {0};
    if (stat(folder, &status) == 0 ? !S_ISDIR(status.st_mode) : errno == ENOENT)
        return NULL;
    uint64_t modified = (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
    struct known_tree *known = g_hash_table_lookup(before, folder);
    if (!known || known->modified != modified || now >= known->valid_until)
        return survey(folder, modified, known ? known->active : 0, now);
    g_hash_table_steal(before, folder);
    return known;
}

/* Returns the trees, oldest first. Those that have been deleted are forgotten. */
static GPtrArray *update_trees(struct run_finder *finder, GDir *listing)
{
    g_autoptr(GHashTable) before = g_steal_pointer(&finder->known);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    bool is_tree = false;
    for (const char *entry; (entry = g_dir_read_name(listing));) {
        is_tree |= g_str_has_suffix(entry, MLEAK_CAPTURE_SUFFIX);
        if (g_str_has_prefix(entry, TREE_PREFIX))
            g_ptr_array_add(folders, g_build_filename(finder->directory, entry, NULL));
    }
    if (is_tree)
        g_ptr_array_add(folders, g_strdup(finder->directory));

    finder->known = known_trees_new();
    GPtrArray *trees = g_ptr_array_new();
    uint64_t now = time_ns(CLOCK_REALTIME);
    FOR_EACH (const char, folder, folders) {
        /* A folder that changes while it is listed may give one name twice. */
        struct known_tree *known =
            g_hash_table_contains(finder->known, folder) ? NULL : look_at(folder, before, now);
        if (!known)
            continue;
        g_hash_table_insert(finder->known, known->tree->folder, known);
        g_ptr_array_add(trees, known->tree);
    }
    sort_trees(trees);
    return trees;
}

static struct found_run *found_run_new(GPtrArray *trees, enum run_state state)
{
    const struct tree *first = trees->pdata[0];
    g_autofree char *folder =
        g_canonicalize_filename(first->folder, NULL); /* it may have been given as "." */
    struct found_run *run = g_new(struct found_run, 1);
    *run = (struct found_run){g_path_get_basename(folder), state,
                              .files = g_ptr_array_new_with_free_func(g_free)};
    FOR_EACH (const struct tree, tree, trees) {
        add_tree_files(run->files, tree);
        run->is_closed |= tree->damaged && !tree->files->len;
    }
    return run;
}

static void found_run_free(struct found_run *run)
{
    g_free(run->name);
    g_ptr_array_unref(run->files);
    g_free(run);
}

GPtrArray *find_running(struct run_finder *finder, unsigned counts[RUN_STATE_COUNT], char **problem)
{
    g_autoptr(GDir) listing = open_listing(finder->directory, problem);
    if (!listing)
        return NULL;
    g_autoptr(GPtrArray) trees = update_trees(finder, listing), runs = group_into_runs(trees);
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)found_run_free);
    int running = 0;
    FOR_EACH (GPtrArray, run, runs) {
        enum run_state state = RUN_ENDED;
        FOR_EACH (const struct tree, tree, run) {
            const struct known_tree *known = g_hash_table_lookup(finder->known, tree->folder);
            state = MIN(state, known->state);
        }
        counts[state]++;
        if (state == RUN_RUNNING || state == RUN_UNREADABLE)
            g_ptr_array_insert(found, running, found_run_new(run, state));
        running += state == RUN_RUNNING;
    }
    return found;
}
