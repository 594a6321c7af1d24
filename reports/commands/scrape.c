#include "reports/commands/scrape.h"

#include "reports/commands/reporting.h"
#include "reports/load/load.h"
#include "reports/load/running.h"
#include "reports/render/prometheus.h"

#include <malloc.h>

/* They stay until they are deleted, and say little. */
enum { MOST_UNREADABLE_RUNS = 20 };

struct exported_run {
    const struct found_run *found; /* during a scrape */
    struct metrics *metrics;       /* NULL if it turned out to have ended */
    guint64 turn;                  /* in which it was last judged, or 0 */
    bool was_named;                /* on stderr, as unreadable */
};

struct scraper {
    struct run_finder *finder;
    const struct analysis_settings *settings;
    guint most_runs;
    GHashTable *runs; /* those of the last scrape, by name */
    guint64 turns;
    bool was_readable;
};

static void exported_run_free(struct exported_run *run)
{
    metrics_free(run->metrics);
    g_free(run);
}

static GHashTable *exported_runs_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)exported_run_free);
}

struct scraper *scraper_new(const char *directory, const struct analysis_settings *settings, guint most_runs)
{
    mallopt(M_ARENA_MAX, 1); /* malloc_trim leaves the top of any other arena resident */
    struct scraper *scraper = g_new(struct scraper, 1);
    *scraper = (struct scraper){run_finder_new(directory), settings, most_runs, exported_runs_new(),
                                .was_readable = true};
    return scraper;
}

void scraper_free(struct scraper *scraper)
{
    run_finder_free(scraper->finder);
    g_hash_table_unref(scraper->runs);
    g_free(scraper);
}

/* Returns the runs to export, in the order found, and forgets all others. */
static GPtrArray *choose_runs(struct scraper *scraper, GPtrArray *all, struct folder_summary *folder)
{
    g_autoptr(GHashTable) before = g_steal_pointer(&scraper->runs);
    scraper->runs = exported_runs_new();
    GPtrArray *chosen = g_ptr_array_new();
    guint unreadable = 0;
    FOR_EACH (const struct found_run, found, all) {
        unreadable += found->state == RUN_UNREADABLE;
        if (chosen->len == scraper->most_runs || unreadable > MOST_UNREADABLE_RUNS ||
            g_hash_table_contains(scraper->runs, found->name)) {
            folder->omitted++;
            continue;
        }
        void *name, *known;
        if (!g_hash_table_steal_extended(before, found->name, &name, &known)) {
            name = g_strdup(found->name);
            known = g_new0(struct exported_run, 1);
        }
        struct exported_run *run = known;
        run->found = found;
        if (!run->metrics)
            run->metrics = unjudged_metrics(name, found->state == RUN_UNREADABLE);
        g_hash_table_insert(scraper->runs, name, run);
        g_ptr_array_add(chosen, run);
    }
    return chosen;
}

static void judge(const struct scraper *scraper, struct exported_run *exported)
{
    const struct found_run *found = exported->found;
    g_clear_pointer(&exported->metrics, metrics_free);
    if (found->is_closed) {
        if (!exported->was_named)
            print_error("cannot list the folder %s", found->name);
        exported->was_named = true;
        exported->metrics = unjudged_metrics(found->name, true);
        return;
    }
    struct run *run = load_files(found->files);
    if (!exported->was_named)
        exported->was_named = !check_all_readable(run);
    /* What its ended processes held is not to be shown as if they still did. */
    if (run->images->len && !run->running) {
        exported->metrics = run->unreadable->len ? unjudged_metrics(found->name, true) : NULL;
        run_free(run);
        return;
    }
    struct judged_run judged = judge_run(run, scraper->settings);
    exported->metrics = run_metrics(judged.report, found->name);
    judged_run_clear(&judged);
}

static int compare_turns(gconstpointer first, gconstpointer second)
{
    guint64 one = (*(struct exported_run *const *)first)->turn,
            other = (*(struct exported_run *const *)second)->turn;
    return (one > other) - (one < other);
}

/* Returns how many there was no time for. One is always judged, so that each gets its turn in the end. */
static guint judge_stalest(struct scraper *scraper, GPtrArray *runs, gint64 deadline)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    FOR_EACH (struct exported_run, run, runs)
        g_ptr_array_add(queue, run);
    g_ptr_array_sort(queue, compare_turns);
    guint done = 0;
    for (; done < queue->len && (!done || g_get_monotonic_time() < deadline); done++) {
        struct exported_run *run = queue->pdata[done];
        judge(scraper, run);
        run->turn = ++scraper->turns;
    }
    return queue->len - done;
}

GBytes *scrape(struct scraper *scraper, double seconds)
{
    gint64 deadline = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    struct folder_summary folder = {0};
    g_autofree char *problem = NULL;
    g_autoptr(GPtrArray) found = find_running(scraper->finder, folder.runs, &problem);
    if (!found && scraper->was_readable)
        print_error("%s", problem);
    scraper->was_readable = folder.is_readable = found != NULL;

    g_autoptr(GPtrArray) runs = found ? choose_runs(scraper, found, &folder) : g_ptr_array_new();
    folder.deferred = judge_stalest(scraper, runs, deadline);
    struct metrics *summary = folder_metrics(&folder);
    g_autoptr(GPtrArray) sets = g_ptr_array_new();
    g_ptr_array_add(sets, summary);
    FOR_EACH (const struct exported_run, run, runs)
        if (run->metrics)
            g_ptr_array_add(sets, run->metrics);
    GString *text = g_string_new(NULL);
    write_metrics(sets, text);
    metrics_free(summary);
    malloc_trim(0); /* the symbols of a framework take far more than the exporter needs between scrapes */
    return g_string_free_to_bytes(text);
}
