/* The process tree as text. A build may start thousands, so only those that matter are shown. */
#include "reports/render/text.h"

#include <signal.h>

enum { LARGEST_SHOWN = 5, DEATHS_SHOWN = 10, JOB_SHOWN = 16, DEEPEST_INDENT = 12 };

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

static GHashTable *choose_processes(const struct run *run, bool all)
{
    GHashTable *chosen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) by_peak = g_ptr_array_new();
    FOR_EACH (struct process, process, run->processes)
        g_ptr_array_add(by_peak, process);
    g_ptr_array_sort(by_peak, compare_peaks);
    int place = 0, deaths = 0, job = 0;
    FOR_EACH (struct process, process, by_peak) {
        bool wanted = place++ < LARGEST_SHOWN;
        wanted |= died_notably(process) && deaths++ < DEATHS_SHOWN;
        wanted |= is_part_of_job(process->image) && job++ < JOB_SHOWN;
        for (struct process *at = process; (wanted || all) && at && g_hash_table_add(chosen, at);)
            at = at->parent;
    }
    return chosen;
}

static void write_row(const struct printer *printer, const struct process *process)
{
    GString *out = printer->out;
    const struct image *image = process->image;
    g_autoptr(GString) peak = g_string_new(NULL);
    g_autofree char *role = process->image->role == ROLE_RANK ? g_strdup_printf("rank %d", image->rank)
                                                              : g_strdup(role_name(process->image->role));
    int depth = 0;
    for (const struct process *at = process->parent; at && depth < DEEPEST_INDENT; at = at->parent)
        depth++;
    put_bytes(peak, (double)process->peak_resident);
    g_string_append_printf(out, "%10d  %-9s %9s  %*s", image->pid, role, peak->str, 2 * depth, "");
    put_command(out, process->image->command);
    if (process->image->role == ROLE_RANK) {
        g_string_append(out, " on ");
        put_untrusted(out, image->host);
    }
    g_string_append(out, ": ");
    set_style(printer, died_notably(process) ? RED : FAINT);
    put_end(out, process);
    set_style(printer, PLAIN);
    g_string_append_c(out, '\n');
}

void write_processes(const struct printer *printer, const struct run *run, bool all)
{
    g_autoptr(GHashTable) chosen = choose_processes(run, all);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_string_append_printf(printer->out, "\n%10s  %-9s %9s  %s\n", "Process", "Role", "Peak", "Command");
    for (guint i = run->processes->len; i--;)
        if (!((struct process *)run->processes->pdata[i])->parent)
            g_ptr_array_add(pending, run->processes->pdata[i]);
    while (pending->len) {
        const struct process *process = g_ptr_array_remove_index(pending, pending->len - 1);
        if (!g_hash_table_contains(chosen, process))
            continue;
        write_row(printer, process);
        for (guint i = process->children->len; i--;)
            g_ptr_array_add(pending, process->children->pdata[i]);
    }
    guint hidden = run->processes->len - g_hash_table_size(chosen);
    if (hidden)
        g_string_append_printf(printer->out, "%10s  and %u smaller; mleak report --all lists them\n", "",
                               hidden);
}
