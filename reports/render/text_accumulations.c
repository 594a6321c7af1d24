/* Accumulations as text, one line each. */
#include "reports/render/accumulations.h"
#include "reports/render/text.h"

guint write_first_accumulations(GString *out, const struct report *report, guint most)
{
    guint shown = MIN(report->accumulations->len, most);
    for (guint i = 0; i < shown; i++) {
        put_accumulation(g_string_append(out, "mleak: accumulated "), report,
                         report->accumulations->pdata[i]);
        g_string_append_c(out, '\n');
    }
    return report->accumulations->len - shown;
}

void write_accumulations(const struct printer *printer, const struct report *report, bool all)
{
    GString *out = printer->out;
    g_autoptr(GPtrArray) ordered = accumulations_in_order(report);
    guint shown = all ? ordered->len : MIN(ordered->len, REMARKS_SHOWN);
    g_string_append(out, shown ? "\nAccumulated, and not judged a leak:\n" : "");
    for (guint i = 0; i < shown; i++) {
        g_string_append(out, INDENT);
        set_style(printer, fails_strict(report, ordered->pdata[i]) ? BOLD : PLAIN);
        put_accumulation(out, report, ordered->pdata[i]);
        set_style(printer, PLAIN);
        g_string_append_c(out, '\n');
    }
    if (shown < ordered->len)
        g_string_append_printf(out, INDENT "and %u more; --all lists them\n", ordered->len - shown);
}
