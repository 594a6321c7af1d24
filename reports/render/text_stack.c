/* Stacks as text. */
#include "reports/model/glue.h"
#include "reports/render/outline.h"
#include "reports/render/text.h"

enum { MODULE_COLUMN = 52, CALLERS_SHOWN = 3 };

static void write_row(const struct printer *printer, struct outline_row row, const char *style)
{
    const struct location *location = row.location;
    GString *out = printer->out;
    g_string_append(out, INDENT);
    set_style(printer, style);
    size_t start = out->len;
    g_string_append(out, row.after_gap ? "... " : "");
    put_location(out, location);
    long width = g_utf8_strlen(out->str + start, -1);
    if (location->frame->module && location->function && *location->function &&
        location->kind != CODE_USERS) {
        set_style(printer, FAINT);
        g_string_append_printf(out, "%*s", (int)MAX(MODULE_COLUMN - width, 2), "");
        put_untrusted(out, location->frame->module->name);
    }
    set_style(printer, PLAIN);
    g_string_append_c(out, '\n');
}

void write_plain_stack(const struct printer *printer, GPtrArray *stack)
{
    g_autoptr(GArray) rows = outline_stack(stack, stack->len);
    if (!rows->len && stack->len)
        write_row(printer, (struct outline_row){.location = stack->pdata[0]}, PLAIN);
    /* This one reads from the inside out, so a gap comes before the frame that called into it. */
    bool after_gap = false;
    for (guint i = rows->len; i--;) {
        struct outline_row row = g_array_index(rows, struct outline_row, i);
        write_row(printer, (struct outline_row){row.location, after_gap}, PLAIN);
        after_gap = row.after_gap;
    }
}

static void write_callers(const struct printer *printer, const struct trace *trace, guint culprit)
{
    const struct location *line = trace->stack->pdata[culprit];
    int written = 0;
    for (guint i = culprit + 1; i < trace->stack->len && written < CALLERS_SHOWN; i++) {
        const struct location *location = trace->stack->pdata[i];
        /* Callers whose code is at least as much the user's as the culprit's is. */
        if (location->kind > line->kind || is_glue(location))
            continue;
        g_string_append(printer->out, written++ ? ", from " : INDENT "Called from ");
        put_location(printer->out, location);
    }
    g_string_append(printer->out, written ? "\n" : "");
}

static void write_around(const struct printer *printer, const struct trace *trace, bool with_way_down)
{
    const struct location *line = shown_culprit(trace);
    guint culprit;
    if (!g_ptr_array_find(trace->stack, line, &culprit))
        return;
    write_row(printer, (struct outline_row){.location = line}, BOLD);
    if (trace->source && line == trace->culprit) {
        g_string_append(printer->out, INDENT "    ");
        put_untrusted(printer->out, trace->source);
        g_string_append_c(printer->out, '\n');
    }
    g_autoptr(GArray) beneath = outline_stack(trace->stack, with_way_down ? culprit : 0);
    for (guint i = 0; i < beneath->len; i++)
        write_row(printer, g_array_index(beneath, struct outline_row, i), PLAIN);
    write_callers(printer, trace, culprit);
}

void write_trace(const struct printer *printer, const struct trace *trace)
{
    write_around(printer, trace, true);
}

void write_line_and_callers(const struct printer *printer, const struct trace *trace)
{
    write_around(printer, trace, false);
}

void write_allocation(const struct printer *printer, const struct finding *finding)
{
    write_trace(printer, &finding->request);
    if (finding->request.culprit)
        g_string_append(printer->out, INDENT "While that line ran, a library's own thread allocated at:\n");
    write_trace(printer, &finding->trace);
}
