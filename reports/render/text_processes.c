/* The process tree as text. A build may start thousands, so only those that matter are shown. */
#include "reports/model/process_names.h"
#include "reports/render/sentences.h"
#include "reports/render/text.h"

#include <signal.h>

enum { LARGEST_SHOWN = 5, DEATHS_SHOWN = 10, JOB_SHOWN = 16, DEEPEST_INDENT = 12 };
enum { FEWEST_FOLDED = 3, TIMES_USUAL_PEAK = 2 };

/* One process, or several that are alike. */
struct row {
    GPtrArray *processes; /* the largest first */
    GPtrArray *children;  /* the rows of all their children */
    struct row *parent;
    bool shown;
};

/* Pools stop their workers with SIGTERM, and pipelines end in SIGPIPE. */
static bool died_notably(const struct process *process)
{
    return process->parent && process->signal && process->signal != SIGTERM && process->signal != SIGPIPE &&
           process->signal != SIGINT && process->signal != SIGHUP;
}

bool has_notable_death(const struct run *run)
{
    FOR_EACH (struct process, process, run->processes)
        if (died_notably(process))
            return true;
    return false;
}

static int compare_peaks(gconstpointer first, gconstpointer second)
{
    const struct process *one = *(struct process *const *)first, *other = *(struct process *const *)second;
    return (one->peak_resident < other->peak_resident) - (one->peak_resident > other->peak_resident);
}

static const struct process *largest_of(const struct row *row)
{
    return row->processes->pdata[0];
}

static void row_free(struct row *row)
{
    g_ptr_array_unref(row->processes);
    g_ptr_array_unref(row->children);
    g_free(row);
}

/* All of Ray's workers have one command. */
static void put_name(GString *out, const struct image *image)
{
    g_autofree char *actor = actor_of(image);
    if (actor)
        put_untrusted(g_string_append(out, "actor "), actor);
    else
        put_command(out, image->command);
}

/* What its row would say, but for the figures. NULL if it is never folded. */
static char *likeness(const struct process *process)
{
    enum role role = process->image->role;
    if (!process->parent || role == ROLE_RANK || role == ROLE_MAIN || died_notably(process))
        return NULL;
    GString *text = g_string_new(role_name(role));
    put_name(text, process->image);
    put_end(text, process);
    return g_string_free(text, false);
}

/* Maps each process that shares a row to the list of all that do. */
static GHashTable *find_alike(GPtrArray *siblings)
{
    GHashTable *folded = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH (struct process, process, siblings) {
        g_autofree char *key = likeness(process);
        if (key && !g_hash_table_contains(groups, key))
            g_hash_table_insert(groups, g_strdup(key), g_ptr_array_new());
        if (key)
            g_ptr_array_add(g_hash_table_lookup(groups, key), process);
    }
    g_autofree void **keys = g_hash_table_get_keys_as_array(groups, NULL);
    for (void **key = keys; *key; key++) {
        GPtrArray *group = g_hash_table_lookup(groups, *key);
        g_ptr_array_sort(group, compare_peaks);
        uint64_t usual = ((struct process *)group->pdata[group->len / 2])->peak_resident;
        guint outliers = 0;
        while (((struct process *)group->pdata[outliers])->peak_resident / TIMES_USUAL_PEAK > usual)
            outliers++;
        g_ptr_array_remove_range(group, 0, outliers);
        for (guint i = 0; group->len >= FEWEST_FOLDED && i < group->len; i++)
            g_hash_table_insert(folded, group->pdata[i], g_ptr_array_ref(group));
    }
    return folded;
}

static void add_rows(GPtrArray *rows, struct row *parent, GPtrArray *siblings, bool fold)
{
    g_autoptr(GHashTable) folded = fold ? find_alike(siblings) : NULL;
    FOR_EACH (struct process, process, siblings) {
        GPtrArray *alike = folded ? g_hash_table_lookup(folded, process) : NULL;
        if (alike && alike->pdata[0] != process)
            continue;
        struct row *row = g_new(struct row, 1);
        *row = (struct row){alike ? g_ptr_array_ref(alike) : g_ptr_array_new(), g_ptr_array_new(), parent,
                            false};
        if (!alike)
            g_ptr_array_add(row->processes, process);
        g_ptr_array_add(rows, row);
        if (parent)
            g_ptr_array_add(parent->children, row);
    }
}

/* Each row comes after its parent. */
static GPtrArray *make_rows(const struct run *run, bool fold)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)row_free);
    g_autoptr(GPtrArray) siblings = g_ptr_array_new();
    FOR_EACH (struct process, process, run->processes)
        if (!process->parent)
            g_ptr_array_add(siblings, process);
    add_rows(rows, NULL, siblings, fold);
    for (guint i = 0; i < rows->len; i++) {
        struct row *row = rows->pdata[i];
        g_ptr_array_set_size(siblings, 0);
        FOR_EACH (struct process, process, row->processes)
            FOR_EACH (struct process, child, process->children)
                g_ptr_array_add(siblings, child);
        add_rows(rows, row, siblings, fold);
    }
    return rows;
}

static int compare_rows(gconstpointer first, gconstpointer second)
{
    return compare_peaks((*(struct row *const *)first)->processes->pdata,
                         (*(struct row *const *)second)->processes->pdata);
}

static void choose_rows(GPtrArray *rows, bool all)
{
    g_autoptr(GPtrArray) by_peak = g_ptr_array_new();
    FOR_EACH (struct row, row, rows)
        g_ptr_array_add(by_peak, row);
    g_ptr_array_sort(by_peak, compare_rows);
    int place = 0, deaths = 0, job = 0;
    FOR_EACH (struct row, row, by_peak) {
        bool wanted = place++ < LARGEST_SHOWN;
        wanted |= died_notably(largest_of(row)) && deaths++ < DEATHS_SHOWN;
        wanted |= is_part_of_job(largest_of(row)->image) && job++ < JOB_SHOWN;
        for (struct row *at = row; (wanted || all) && at && !at->shown; at = at->parent)
            at->shown = true;
    }
}

static void write_row(const struct printer *printer, const struct row *row)
{
    GString *out = printer->out;
    const struct process *process = largest_of(row);
    guint count = row->processes->len;
    const struct image *image = process->image;
    g_autoptr(GString) peak = g_string_new(NULL);
    g_autofree char *role = process->image->role == ROLE_RANK ? g_strdup_printf("rank %d", image->rank)
                                                              : g_strdup(role_name(process->image->role));
    int depth = 0;
    for (const struct row *at = row->parent; at && depth < DEEPEST_INDENT; at = at->parent)
        depth++;
    put_bytes(peak, (double)process->peak_resident);
    g_autofree char *who = count > 1 ? g_strdup_printf("%u alike", count) : g_strdup_printf("%d", image->pid);
    g_string_append_printf(out, "%10s  %-9s %9s  %*s", who, role, peak->str, 2 * depth, "");
    put_name(out, image);
    if (process->image->role == ROLE_RANK) {
        g_string_append(out, " on ");
        put_untrusted(out, image->host);
    }
    g_string_append(out, ": ");
    set_style(printer, died_notably(process) ? RED : FAINT);
    put_end(out, process);
    if (count > 1) {
        const struct process *smallest = row->processes->pdata[count - 1];
        g_autofree char *least = SENTENCE(put_bytes, (double)smallest->peak_resident);
        if (strcmp(least, peak->str) != 0)
            g_string_append_printf(out, " (the smallest %s)", least);
    }
    set_style(printer, PLAIN);
    g_string_append_c(out, '\n');
}

void write_processes(const struct printer *printer, const struct run *run, bool all)
{
    g_autoptr(GPtrArray) rows = make_rows(run, !all), pending = g_ptr_array_new();
    choose_rows(rows, all);
    g_string_append_printf(printer->out, "\n%10s  %-9s %9s  %s\n", "Process", "Role", "Peak", "Command");
    for (guint i = rows->len; i--;)
        if (!((struct row *)rows->pdata[i])->parent)
            g_ptr_array_add(pending, rows->pdata[i]);
    guint hidden = run->processes->len;
    while (pending->len) {
        const struct row *row = g_ptr_array_remove_index(pending, pending->len - 1);
        if (!row->shown)
            continue;
        write_row(printer, row);
        hidden -= row->processes->len;
        for (guint i = row->children->len; i--;)
            g_ptr_array_add(pending, row->children->pdata[i]);
    }
    if (hidden)
        g_string_append_printf(printer->out, "%10s  and %u smaller; mleak report --all lists them\n", "",
                               hidden);
}
