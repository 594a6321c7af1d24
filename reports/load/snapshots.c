#include "reports/load/snapshots.h"

#include "reports/load/capture.h"
#include "reports/load/outcomes.h"
#include "reports/load/processes.h"

static int compare_steps(gconstpointer first, gconstpointer second)
{
    uint64_t one = *(const uint64_t *)first, other = *(const uint64_t *)second;
    return (one > other) - (one < other);
}

static GArray *list_steps(const char *folder)
{
    GArray *steps = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    guint64 step;
    for (const char *entry; listing && (entry = g_dir_read_name(listing));)
        if (g_ascii_string_to_unsigned(entry, 10, 0, G_MAXUINT32, &step, NULL))
            g_array_append_val(steps, step);
    g_array_sort(steps, compare_steps);
    return steps;
}

static char *load_snapshot(struct run *run, const char *folder, uint64_t step)
{
    g_autofree char *path = g_strdup_printf("%s/%" G_GUINT64_FORMAT, folder, step);
    g_autofree char *problem = load_capture(run, path);
    return problem ? g_strdup_printf("%s: %s", path, problem) : NULL;
}

/* A site that is missing from the snapshot held nothing. */
static void add_moment(struct image *whole, const struct image *snapshot, uint32_t tick, uint64_t step)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    FOR_EACH (struct site, site, snapshot->sites)
        g_hash_table_insert(by_id, GUINT_TO_POINTER(site->id), &site->live);
    FOR_EACH (struct site, site, whole->sites) {
        const struct amount *then = g_hash_table_lookup(by_id, GUINT_TO_POINTER(site->id));
        struct mleak_point point = {.tick = (float)tick};
        if (then)
            point.low = level_of(then);
        site->history[site->history_length++] = site->open_epoch = point;
    }
    struct sample sample = snapshot->now;
    sample.tick = tick;
    sample.steps = step + 1; /* the axis begins at the first mark */
    sample.memory.copied = 0;
    whole->samples[tick] = sample;
}

static bool is_runners(const struct frame *frame, char **runners)
{
    for (; frame->python && runners && *runners; runners++)
        if (g_str_has_prefix(frame->path, *runners))
            return true;
    return false;
}

/* Returns false if the runner got here through nothing but the standard library. */
static bool cut_at_runner(struct run *run, const struct stack **stack, char **runners)
{
    bool is_tests = false;
    const struct stack *end = *stack;
    for (; end && !is_runners(end->frame, runners); end = end->caller)
        is_tests |= end->frame->python && (end->frame->is_users || strstr(end->frame->path, "-packages/"));
    if (end && !is_tests)
        return false;
    for (const struct stack **link = stack; end && *link;) {
        struct stack *copy = run_allocate(run, sizeof *copy);
        *copy =
            (struct stack){(*link)->frame, (*link)->caller == end ? NULL : (*link)->caller, (*link)->shows};
        *link = copy;
        link = &copy->caller;
    }
    return true;
}

static void prepare_sites(struct run *run, struct image *whole, char **runners, guint moments)
{
    g_ptr_array_set_size(whole->segments, 0);
    g_ptr_array_set_size(whole->loops, 0);
    whole->has_phases = false;
    g_ptr_array_set_size(whole->refusals, 0);
    g_ptr_array_set_size(whole->failures, 0);
    for (guint i = whole->sites->len; i--;) {
        struct site *site = whole->sites->pdata[i];
        site->history_length = 0;
        site->loop = NULL;
        if (cut_at_runner(run, &site->stack, runners))
            site->history = run_allocate(run, moments * sizeof *site->history);
        else
            g_ptr_array_remove_index_fast(whole->sites, i);
    }
    FOR_EACH (struct snapshot, snapshot, whole->snapshots)
        for (size_t i = 0; i < snapshot->keeper_count; i++)
            if (!cut_at_runner(run, &snapshot->keepers[i].line, runners))
                snapshot->keepers[i].line = NULL;
}

static char *join_snapshots(struct run *run, const char *folder, char **runners, GArray *steps)
{
    if (steps->len < 2 || steps->len >= MLEAK_EPOCHS)
        return g_strdup_printf("%s must hold from 2 to %d snapshots", folder, MLEAK_EPOCHS - 1);
    guint last = steps->len - 1;
    char *problem = load_snapshot(run, folder, g_array_index(steps, uint64_t, last));
    if (problem)
        return problem;
    struct image *whole = run->images->pdata[0];
    whole->samples = g_renew(struct sample, whole->samples, steps->len);
    prepare_sites(run, whole, runners, steps->len);
    for (guint i = 0; i < last && !problem; i++) {
        struct run *earlier = run_new();
        if (!(problem = load_snapshot(earlier, folder, g_array_index(steps, uint64_t, i))))
            add_moment(whole, earlier->images->pdata[0], i, g_array_index(steps, uint64_t, i));
        run_free(earlier);
    }
    add_moment(whole, whole, last, g_array_index(steps, uint64_t, last));
    whole->now = whole->samples[last];
    whole->sample_count = steps->len;
    whole->epoch_shift = 0;
    whole->from_snapshots = true;
    return problem;
}

struct run *load_snapshots(const char *folder, char **runners, char **problem)
{
    g_autoptr(GArray) steps = list_steps(folder);
    struct run *run = run_new();
    if ((*problem = join_snapshots(run, folder, runners, steps))) {
        run_free(run);
        return NULL;
    }
    g_autoptr(GArray) outcomes = index_outcomes(run);
    build_processes(run, outcomes);
    return run;
}
