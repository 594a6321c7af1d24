/* Stacks as text. */
#include "reports/render/text.h"

enum { MODULE_COLUMN = 52, OUTER_SHOWN = 3, INNER_SHOWN = 4, CALLERS_SHOWN = 3 };

static void write_location(const struct printer *printer, const struct location *location, const char *style)
{
    GString *out = printer->out;
    g_string_append(out, INDENT);
    set_style(printer, style);
    size_t start = out->len;
    put_location(out, location);
    long width = g_utf8_strlen(out->str + start, -1);
    if (location->frame->module && location->function && location->kind != CODE_USERS) {
        set_style(printer, FAINT);
        g_string_append_printf(out, "%*s", (int)MAX(MODULE_COLUMN - width, 2), "");
        put_untrusted(out, location->frame->module->name);
    }
    set_style(printer, PLAIN);
    g_string_append_c(out, '\n');
}

static void write_folded(const struct printer *printer, guint count)
{
    set_style(printer, FAINT);
    g_string_append_printf(printer->out, INDENT "... %u more frames", count);
    set_style(printer, PLAIN);
    g_string_append_c(printer->out, '\n');
}

/* Keeps both ends: what the line called, and what allocated. */
static void write_ends(const struct printer *printer, GPtrArray *shown)
{
    bool fold = shown->len > OUTER_SHOWN + INNER_SHOWN + 1;
    for (guint i = 0; i < shown->len; i++) {
        if (fold && i == OUTER_SHOWN) {
            write_folded(printer, shown->len - OUTER_SHOWN - INNER_SHOWN);
            i = shown->len - INNER_SHOWN;
        }
        write_location(printer, shown->pdata[i], PLAIN);
    }
}

static void add_unless_folded(GPtrArray *shown, struct location *location)
{
    const struct location *last = shown->len ? shown->pdata[shown->len - 1] : NULL;
    bool overload =
        last && !location->file && location->function && g_strcmp0(location->function, last->function) == 0;
    if (location->kind != CODE_PLUMBING && !overload)
        g_ptr_array_add(shown, location);
}

void write_plain_stack(const struct printer *printer, GPtrArray *stack)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    FOR_EACH (struct location, location, stack)
        add_unless_folded(shown, location);
    if (!shown->len && stack->len)
        g_ptr_array_add(shown, stack->pdata[0]);
    write_ends(printer, shown);
}

static void write_callers(const struct printer *printer, const struct trace *trace, guint culprit)
{
    int written = 0;
    for (guint i = culprit + 1; i < trace->stack->len && written < CALLERS_SHOWN; i++) {
        const struct location *location = trace->stack->pdata[i];
        /* Callers whose code is at least as much the user's as the culprit's is. */
        if (location->kind > trace->culprit->kind || location->kind == CODE_PLUMBING)
            continue;
        g_string_append(printer->out, written++ ? ", from " : INDENT "Called from ");
        put_location(printer->out, location);
    }
    g_string_append(printer->out, written ? "\n" : "");
}

static void write_around(const struct printer *printer, const struct trace *trace, bool with_way_down)
{
    guint culprit;
    if (!g_ptr_array_find(trace->stack, trace->culprit, &culprit))
        return;
    write_location(printer, trace->culprit, BOLD);
    if (trace->source) {
        g_string_append(printer->out, INDENT "    ");
        put_untrusted(printer->out, trace->source);
        g_string_append_c(printer->out, '\n');
    }
    g_autoptr(GPtrArray) beneath = g_ptr_array_new();
    for (guint i = culprit; with_way_down && i--;)
        add_unless_folded(beneath, trace->stack->pdata[i]);
    write_ends(printer, beneath);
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
