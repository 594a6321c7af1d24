/* A finding's keepers as text, each with the line that adds to it. */
#include "reports/render/keepers.h"
#include "reports/render/text.h"

enum { KEEPERS_SHOWN = 4, LINES_SHOWN = 6 };

static void write_kept_by(GString *out, const struct finding *finding, guint index)
{
    const struct keeper *keeper = finding->keepers->pdata[index];
    g_string_append(out, index ? INDENT "Also kept by " : INDENT "Kept by ");
    put_keeper_in_full(out, keeper);
    /* One that keeps only another resource has no share of this one. */
    if (keeper->share && (finding->keepers->len > 1 || keeper->share < 0.9)) {
        put_share(g_string_append(out, " ("), keeper->share);
        g_string_append_c(out, ')');
    }
    g_string_append_c(out, '\n');
}

static void write_path(const struct printer *printer, const struct keeper *keeper)
{
    set_style(printer, FAINT);
    put_duration(g_string_append(printer->out, INDENT "As seen after "), keeper->seconds);
    put_path(g_string_append(printer->out, ": "), keeper->seen);
    set_style(printer, PLAIN);
    g_string_append_c(printer->out, '\n');
}

static const struct location *line_of(const struct finding *finding, guint index)
{
    return ((const struct keeper *)finding->keepers->pdata[index])->line.culprit;
}

static bool was_shown(const struct finding *finding, guint count, const struct location *line)
{
    while (count && !is_same_line(line_of(finding, count - 1), line))
        count--;
    return count > 0;
}

void write_keepers(const struct printer *printer, const struct finding *finding)
{
    guint shown = MIN(finding->keepers->len, KEEPERS_SHOWN);
    for (guint i = 0; i < shown;) {
        const struct keeper *keeper = finding->keepers->pdata[i];
        bool is_repeated = was_shown(finding, i, keeper->line.culprit);
        do
            write_kept_by(printer->out, finding, i++);
        while (i < shown && is_same_line(line_of(finding, i), keeper->line.culprit));
        if (!is_repeated && is_same_line(keeper->line.culprit, finding->trace.culprit))
            write_trace(printer, &finding->trace);
        else
            write_line_and_callers(printer, &keeper->line);
        write_path(printer, keeper);
    }
    if (finding->keepers->len > shown)
        g_string_append_printf(printer->out, INDENT "And by %u more; --format json lists them\n",
                               finding->keepers->len - shown);
    if (!line_of(finding, 0) && finding->trace.culprit) {
        g_string_append(printer->out, INDENT "The line that adds to ");
        put_keeper(printer->out, finding->keepers->pdata[0]);
        g_string_append(printer->out, " was not seen. What it keeps comes from:\n");
        write_allocation(printer, finding);
    }
}

void write_allocating_lines(GString *out, const struct finding *finding)
{
    g_autoptr(GArray) lines = allocating_lines(finding);
    guint shown = MIN(lines->len, LINES_SHOWN);
    const struct trace *main = main_trace(finding);
    if (!shown ||
        (shown == 1 && (main == &finding->request || is_same_line(main->culprit, finding->trace.culprit))))
        return;
    for (guint i = 0; i < shown; i++) {
        const struct allocating_line *line = &g_array_index(lines, struct allocating_line, i);
        g_string_append(out, !i ? INDENT "Allocated at " : i + 1 == lines->len ? " and " : ", ");
        if (shown == 1) {
            put_location(out, line->at);
            if (line->requested_at)
                put_location(g_string_append(out, ", on a library's thread, for "), line->requested_at);
            break;
        }
        put_file_and_line(out, line->at);
        if (line->requested_at)
            put_file_and_line(g_string_append(out, " for "), line->requested_at);
        put_share(g_string_append(out, " ("), line->share);
        g_string_append_c(out, ')');
    }
    if (lines->len > shown)
        g_string_append_printf(out, " and %u more", lines->len - shown);
    g_string_append_c(out, '\n');
    /* A cell's number changes when it is run again, and a script that runs notebooks shows none. */
    const struct allocating_line *first = &g_array_index(lines, struct allocating_line, 0);
    if (first->at->frame->cell && first->source && !is_same_line(first->at, main->culprit)) {
        put_untrusted(g_string_append(out, INDENT "    "), first->source);
        g_string_append_c(out, '\n');
    }
}
