/* Peaks as text: one line in a clean job's summary, and otherwise in full. */
#include "reports/render/peaks.h"
#include "reports/render/text.h"

enum { PEAKS_IN_SUMMARY = 2, PEAKS_SHOWN = 3, HOLDERS_SHOWN = 3 };

static bool needs_telling_in_full(const struct report *report)
{
    FOR_EACH (const struct peak, peak, report->peaks)
        if (peak->reason > PEAK_HEIGHT || (peak->reason && peak->timing == TIMING_AT_DEATH))
            return true;
    return !is_all_clear(report);
}

GArray *peaks_in_summary(const struct report *report)
{
    GArray *told = peaks_to_tell(report, false);
    return g_array_set_size(told, needs_telling_in_full(report) ? 0 : MIN(told->len, PEAKS_IN_SUMMARY));
}

static void write_line(const struct printer *printer, const struct peak_line *line, bool is_first)
{
    GString *out = printer->out;
    put_peak_line(g_string_append(out, INDENT), line);
    if (line->usual > line->bytes / 100)
        put_bytes(g_string_append(out, ", which usually holds "), line->usual);
    g_string_append(out, line->leaks ? "; it leaks\n" : "\n");
    if (line->leaks || line->mapped_by || !line->trace.culprit)
        return;
    /* The heading of a trace is the place, which has just been given. */
    g_autoptr(GString) trace = g_string_new(NULL);
    if (is_first)
        write_trace(&(struct printer){trace, printer->colour}, &line->trace);
    const char *rest = strchr(trace->str, '\n');
    if (rest) {
        g_string_append(out, rest + 1);
    } else if (line->trace.source) {
        put_untrusted(g_string_append(out, INDENT "    "), line->trace.source);
        g_string_append_c(out, '\n');
    }
}

static bool made_it(const struct peak *peak, const struct peak_line *holder)
{
    FOR_EACH (const struct peak_line, line, peak->lines)
        if (line->bytes == holder->bytes && line->usual == holder->usual)
            return true;
    return false;
}

static void write_holders(GString *out, const struct peak *peak)
{
    guint count = 0;
    FOR_EACH (const struct peak_line, holder, peak->holders) {
        if (made_it(peak, holder) || holder->bytes < peak->bytes / 20 || count++ >= HOLDERS_SHOWN)
            continue;
        if (count == 1)
            g_string_append(out, INDENT "Held then, as at other times:\n");
        put_peak_line(g_string_append(out, INDENT "    "), holder);
        g_string_append_c(out, '\n');
    }
}

static void write_doubts(GString *out, const struct peak *peak)
{
    if (peak->is_lower_bound)
        g_string_append(
            out,
            INDENT "That is what was asked for. The process died before its memory could be read again.\n");
    else if (peak->is_overdrawn)
        g_string_append(
            out,
            INDENT "That is what was asked for. Only the pages that had been written to were in memory.\n");
    if (peak->unexplained) {
        put_bytes(g_string_append(out, INDENT "No line accounts for "), peak->unexplained);
        g_string_append(out, " of the rise. It may be older blocks that were filled only then, freed\n" INDENT
                             "memory that malloc kept, or an allocator that mleak cannot see into.\n");
    }
    if (peak->near) {
        put_location(g_string_append(out, INDENT "The job was at or near "), peak->near);
        g_string_append(out, ".\n");
    }
    if (peak->highest) {
        g_string_append(out, peak->place == MLEAK_ON_GPU
                                 ? INDENT "With what its pools had cached, it took up to "
                                 : INDENT "With the pages of mapped files, it took up to ");
        put_bytes(out, peak->highest);
        g_string_append(out, ".\n");
    }
}

static void write_peak(const struct printer *printer, const struct told_peak *told, bool was_asked)
{
    GString *out = printer->out;
    const struct peak *peak = told->peak;
    g_string_append_c(out, '\n');
    set_style(printer, BOLD);
    put_peak_title(out, told);
    set_style(printer, PLAIN);
    if (peak->timing)
        put_peak_moment(g_string_append(out, "\n" INDENT "That was "), peak);
    else
        g_string_append(out, "\n" INDENT "The capture does not say when");
    if (peak->is_of_growth && !was_asked) {
        g_string_append(out, ". It is the top of the growth that is reported here.\n");
        return;
    }
    g_string_append(out, peak->lines->len ? ". These lines held more than they usually do:\n"
                                          : ". No line held much more than it usually does.\n");
    for (guint i = 0; i < peak->lines->len; i++)
        write_line(printer, peak->lines->pdata[i], i == 0);
    write_doubts(out, peak);
    write_holders(out, peak);
}

void write_peaks(const struct printer *printer, const struct report *report, enum peak_detail detail)
{
    if (detail == PEAKS_IF_NEEDED && !needs_telling_in_full(report))
        return;
    g_autoptr(GArray) told = peaks_to_tell(report, detail >= PEAKS_HIGHEST);
    guint shown[MLEAK_PLACE_COUNT] = {0}, left_out = 0;
    for (guint i = 0; i < told->len; i++) {
        const struct told_peak *each = &g_array_index(told, struct told_peak, i);
        if (detail == PEAKS_ALL || shown[each->peak->place]++ < PEAKS_SHOWN)
            write_peak(printer, each, detail >= PEAKS_HIGHEST);
        else
            left_out++;
    }
    if (left_out)
        g_string_append_printf(printer->out, INDENT "There are %u more peaks; --all lists them\n", left_out);
}
