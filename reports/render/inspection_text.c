#include "reports/render/advice.h"
#include "reports/render/inspection.h"
#include "reports/render/keepers.h"
#include "reports/render/sentences.h"
#include "reports/render/text.h"

#include <math.h>

enum { PIDS_SHOWN = 8, NAMES_SHOWN = 3 };

static void put_process(GString *out, const struct inspected_process *process)
{
    g_string_append_printf(out, "%d `", process->pid);
    put_command(out, process->command);
    g_string_append_c(out, '`');
}

static void write_first_line(const struct printer *printer, const struct inspection *inspection)
{
    static const char *const styles[] = {
        [VERDICT_CLEAN] = GREEN, [VERDICT_LEAK] = RED, [VERDICT_INCONCLUSIVE] = YELLOW};
    GString *out = g_string_append(printer->out, "mleak: ");
    const struct inspected_process *first = inspection->processes->pdata[0];
    set_style(printer, styles[inspection->verdict]);
    if (inspection->verdict == VERDICT_LEAK)
        put_counted(out, inspection->findings->len, "leak", "leaks");
    else
        g_string_append(out, inspection->verdict == VERDICT_CLEAN ? "no leak" : "inconclusive");
    set_style(printer, PLAIN);
    put_command(g_string_append(out, " in `"), first->command);
    g_string_append_printf(out, "` (process %d", first->pid);
    if (inspection->processes->len > 1)
        put_counted(g_string_append(out, " and "), inspection->processes->len - 1, "child", "children");
    double resident = 0, seconds = 0;
    FOR_EACH (const struct inspected_process, process, inspection->processes)
        resident += process->resident, seconds = fmax(seconds, process->seconds);
    put_bytes(g_string_append(out, ", "), resident);
    put_duration(g_string_append(out, " resident, watched for "), seconds);
    g_string_append(out, ")\n");
}

static void write_source(GString *out, const struct python_line *line)
{
    if (!line->source)
        return;
    put_untrusted(g_string_append(out, INDENT "    "), line->source);
    g_string_append_c(out, '\n');
}

static void write_kept_by(const struct printer *printer, const struct live_finding *live, guint index)
{
    const struct keeper *keeper = live->finding->keepers->pdata[index];
    GString *out = g_string_append(printer->out, index ? INDENT "Also kept by " : INDENT "Kept by ");
    put_keeper_in_full(out, keeper);
    if (!index && live->items_per_second > 0)
        put_pace(g_string_append(out, "; its length grows by "), live->items_per_second, true);
    g_string_append_c(out, '\n');
    set_style(printer, FAINT);
    put_path(g_string_append(out, INDENT "As seen: "), keeper->seen);
    set_style(printer, PLAIN);
    g_string_append_c(out, '\n');
}

static void write_details(GString *out, const struct inspection *inspection, const struct live_finding *live)
{
    const struct finding *finding = live->finding;
    FOR_EACH (const struct python_line, line, live->likely_lines) {
        put_location(g_string_append(out, INDENT "Probably added to at "), &line->location);
        write_source(g_string_append_c(out, '\n'), line);
    }
    for (guint i = 0; i < finding->examples->len; i++) {
        put_untrusted(g_string_append(out, i ? ", " : INDENT "New descriptors include "),
                      finding->examples->pdata[i]);
        g_string_append(out, i + 1 == finding->examples->len ? "\n" : "");
    }
    if (finding->reason == REASON_BOUNDED && finding->bytes) {
        put_bytes(g_string_append(out, INDENT "It has a bound, and will stop at about "),
                  finding->full_bytes);
        g_string_append_c(out, '\n');
    }
    if (inspection->processes->len > 1) {
        g_string_append(out, live->pids->len > 1 ? INDENT "In processes " : INDENT "In process ");
        for (guint i = 0; i < MIN(live->pids->len, PIDS_SHOWN); i++)
            g_string_append_printf(out, "%s%d", i ? ", " : "", g_array_index(live->pids, int, i));
        if (live->pids->len > PIDS_SHOWN)
            g_string_append_printf(out, " and %u more", live->pids->len - PIDS_SHOWN);
        g_string_append(out, live->pids->len > 1 ? ". The rate is that of the first\n" : "\n");
    }
}

static void write_live_finding(const struct printer *printer, const struct inspection *inspection,
                               const struct live_finding *live)
{
    const struct finding *finding = live->finding;
    set_style(printer, BOLD);
    put_live_title(printer->out, live);
    set_style(printer, PLAIN);
    g_string_append_c(printer->out, '\n');
    for (guint i = 0; i < finding->keepers->len; i++)
        write_kept_by(printer, live, i);
    if (!finding->keepers->len) {
        g_autofree char *why = SENTENCE(put_live_no_keeper, &finding->no_keeper);
        write_paragraph(printer->out, why);
    }
    write_details(printer->out, inspection, live);
    if (finding->kind == KIND_LEAK && advice_for(finding->cause))
        write_paragraph(printer->out, advice_for(finding->cause));
}

static void write_blind_spots(GString *out, const struct inspected_process *process)
{
    if (!process->blind_spots)
        return;
    put_process(g_string_append(out, "\nNot seen in process "), process);
    g_string_append(out, ":\n");
    for (int spot = 0; spot < BLIND_SPOT_COUNT; spot++) {
        g_autofree char *text =
            process->blind_spots >> spot & 1 ? SENTENCE(put_blind_spot, process, spot) : NULL;
        if (text)
            write_paragraph(out, text);
    }
}

static bool is_at_same_place(const struct inspected_thread *one, const struct inspected_thread *other)
{
    if (!one->line || !other->line)
        return one->line == other->line;
    /* The inspection keeps one copy of each string. */
    return one->line->location.file == other->line->location.file &&
           one->line->location.line == other->line->location.line &&
           one->stack->location.file == other->stack->location.file &&
           one->stack->location.line == other->stack->location.line;
}

/* A pool's threads mostly wait at one line, and are told of together. */
static void write_threads_like(GString *out, const struct inspected_process *process, size_t first,
                               bool *is_told)
{
    const struct inspected_thread *thread = &process->threads[first];
    size_t count = 0;
    for (size_t i = first; i < process->thread_count; i++) {
        if (!is_at_same_place(thread, &process->threads[i]))
            continue;
        is_told[i] = true;
        if (thread->line && count < NAMES_SHOWN)
            put_untrusted(g_string_append(out, count ? ", " : INDENT), process->threads[i].name);
        count++;
    }
    if (!thread->line) {
        put_counted(g_string_append(out, INDENT), (double)count, "thread runs", "threads run");
        g_string_append(out, " no Python\n");
        return;
    }
    if (count > NAMES_SHOWN)
        g_string_append_printf(out, " and %zu more", count - NAMES_SHOWN);
    put_location(g_string_append(out, ": "), &thread->line->location);
    if (thread->line != thread->stack)
        put_location(g_string_append(out, ", down to "), &thread->stack->location);
    write_source(g_string_append_c(out, '\n'), thread->line);
}

static void write_threads(GString *out, const struct inspected_process *process)
{
    bool runs_python = false;
    for (size_t i = 0; i < process->thread_count; i++)
        runs_python |= process->threads[i].line != NULL;
    if (!runs_python)
        return;
    g_string_append_printf(out, "\nThreads of process %d at the last snapshot:\n", process->pid);
    g_autofree bool *is_told = g_new0(bool, process->thread_count);
    for (size_t i = 0; i < process->thread_count; i++)
        if (!is_told[i])
            write_threads_like(out, process, i, is_told);
}

static bool leads_a_finding(const struct inspection *inspection, int pid)
{
    FOR_EACH (const struct live_finding, live, inspection->findings)
        if (g_array_index(live->pids, int, 0) == pid)
            return true;
    return false;
}

static void write_passed_over(GString *out, const GPtrArray *processes)
{
    for (guint i = 0; i < MIN(processes->len, PIDS_SHOWN); i++)
        put_process(g_string_append(out, i ? ", "
                                           : "mleak: did not inspect these children, which were left out "
                                             "or did not run throughout: "),
                    processes->pdata[i]);
    if (processes->len > PIDS_SHOWN)
        g_string_append_printf(out, " and %u more", processes->len - PIDS_SHOWN);
    g_string_append(out, processes->len ? ".\n" : "");
}

static void write_closing(GString *out, const struct inspection *inspection)
{
    double longest = 0, all = 0;
    unsigned pauses = 0;
    bool has_shim = false;
    FOR_EACH (const struct inspected_process, process, inspection->processes) {
        longest = fmax(longest, process->longest_pause);
        all += process->all_pauses;
        pauses += process->pauses;
        has_shim |= process->has_shim;
    }
    write_passed_over(g_string_append_c(out, '\n'), inspection->passed_over);
    if (has_shim)
        g_string_append(out, "mleak: this job has the shim, so `mleak report` can say more.\n");
    if (inspection->verdict == VERDICT_CLEAN) {
        put_bytes(g_string_append(out, "mleak: would have seen steady growth of "),
                  inspection->floor_bytes / 2 / inspection->interval * 3600);
        put_number(g_string_append(out, " or "), inspection->floor_count / 2 / inspection->interval * 3600);
        g_string_append(out, " handles per hour. A longer --interval sees slower growth.\n");
    }
    g_string_append_printf(out, "mleak: paused %s ",
                           inspection->processes->len > 1 ? "one process at a time," : "it");
    put_counted(out, pauses, "time", "times");
    put_duration(g_string_append(out, ": "), all);
    put_duration(g_string_append(out, " in all, and "), longest);
    g_string_append(out, " at the longest.\n");
}

void render_inspection_text(const struct inspection *inspection, bool colour, GString *out)
{
    struct printer printer = {out, colour};
    write_first_line(&printer, inspection);
    for (guint i = 0; i < inspection->findings->len; i++) {
        g_string_append_printf(out, "\n%u. ", i + 1);
        write_live_finding(&printer, inspection, inspection->findings->pdata[i]);
    }
    FOR_EACH (const struct live_finding, live, inspection->accumulations) {
        g_string_append(out, "\nNo leak: ");
        write_live_finding(&printer, inspection, live);
    }
    FOR_EACH (const struct inspected_process, process, inspection->processes)
        write_blind_spots(out, process);
    FOR_EACH (const struct inspected_process, process, inspection->processes)
        if (process == inspection->processes->pdata[0] || process->blind_spots ||
            leads_a_finding(inspection, process->pid))
            write_threads(out, process);
    write_closing(out, inspection);
}
