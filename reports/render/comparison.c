/* mleak diff, as text and as JSON. */
#include "reports/model/environment.h"
#include "reports/render/accumulations.h"
#include "reports/render/json.h"
#include "reports/render/peaks.h"
#include "reports/render/text.h"

enum { PEAK_LINES_SHOWN = 5, OTHER_LIBRARIES_SHOWN = 8, BUILD_ID_SHOWN = 12 };

static const char *const sides[] = {"A", "B"};

static void write_heading(const struct printer *printer, const char *heading)
{
    g_string_append_c(printer->out, '\n');
    set_style(printer, BOLD);
    g_string_append(printer->out, heading);
    set_style(printer, PLAIN);
    g_string_append_c(printer->out, '\n');
}

static void write_one_sided(const struct printer *printer, const struct comparison *comparison, int side)
{
    guint count = 0;
    FOR_EACH (const struct finding_pair, pair, comparison->findings) {
        if (pair->in[!side])
            continue;
        if (!count)
            write_heading(printer, side ? "Only in B:" : "Only in A:");
        g_string_append_printf(printer->out, "\n%u. ", ++count);
        write_finding(printer, pair->in[side], comparison->reports[side]->run);
    }
}

static bool differ_in_size(const struct comparison *comparison)
{
    FOR_EACH (const struct peak_pair, pair, comparison->peaks)
        if (pair->differs)
            return true;
    FOR_EACH (const struct finding_pair, pair, comparison->accumulations)
        if (!pair->in[0] || !pair->in[1])
            return true;
    return false;
}

static void write_shared(const struct printer *printer, const struct comparison *comparison)
{
    guint count = 0;
    FOR_EACH (const struct finding_pair, pair, comparison->findings) {
        if (!pair->in[0] || !pair->in[1])
            continue;
        if (!count++)
            write_heading(printer, "In both:");
        for (int side = 0; side < 2; side++) {
            g_string_append_printf(printer->out, INDENT "%s: ", sides[side]);
            put_title_and_line(printer->out, pair->in[side]);
            g_string_append_c(printer->out, '\n');
        }
    }
    if (count == comparison->findings->len)
        write_heading(printer, differ_in_size(comparison) ? "Nothing leaks in only one of them."
                                                          : "Nothing grows in only one of them.");
}

static void write_line_pair(GString *out, const struct line_pair *pair)
{
    const struct trace *trace = &pair->in[!pair->in[0]]->trace;
    if (!trace->culprit)
        return;
    put_location(g_string_append(out, INDENT), trace->culprit);
    for (int side = 0; side < 2; side++) {
        g_string_append(out, side ? " and " : " held ");
        if (pair->in[side])
            put_bytes(out, pair->in[side]->bytes);
        g_string_append_printf(out, "%s in %s", pair->in[side] ? "" : "little or nothing", sides[side]);
    }
    if (trace->source)
        put_untrusted(g_string_append(out, "\n" INDENT "    "), trace->source);
    g_string_append_c(out, '\n');
}

static void write_peak_pair(const struct printer *printer, const struct peak_pair *pair, bool all)
{
    GString *out = printer->out;
    bool on_gpu = pair->in[!pair->in[0]]->place == MLEAK_ON_GPU;
    g_autofree char *heading = g_strdup_printf("Their peaks of %s memory %s:", on_gpu ? "GPU" : "host",
                                               pair->differs ? "differ" : "are alike");
    write_heading(printer, heading);
    for (int side = 0; side < 2; side++) {
        const struct peak *peak = pair->in[side];
        g_string_append_printf(out, INDENT "%s: %s", sides[side], peak ? "" : "(none)");
        if (peak)
            put_peak_title(out, &(struct told_peak){peak, 0});
        if (peak && peak->timing)
            put_peak_moment(g_string_append(out, ", "), peak);
        g_string_append_c(out, '\n');
    }
    for (guint i = 0; i < pair->lines->len && (all || i < PEAK_LINES_SHOWN); i++)
        write_line_pair(out, &g_array_index(pair->lines, struct line_pair, i));
}

static void write_accumulation_pairs(const struct printer *printer, const struct comparison *comparison,
                                     bool all)
{
    GString *out = printer->out;
    GPtrArray *pairs = comparison->accumulations;
    guint shown = all ? pairs->len : MIN(pairs->len, REMARKS_SHOWN);
    if (shown)
        write_heading(printer, "Accumulated, and not judged a leak:");
    for (guint i = 0; i < shown; i++) {
        const struct finding_pair *pair = pairs->pdata[i];
        for (int side = 0; side < 2; side++) {
            if (!pair->in[side])
                continue;
            g_string_append_printf(out, INDENT "%s %s: ",
                                   !pair->in[!side] ? "Only in"
                                   : side           ? "and in"
                                                    : "In",
                                   sides[side]);
            put_accumulation(out, comparison->reports[side], pair->in[side]);
            g_string_append_c(out, '\n');
        }
    }
    if (shown < pairs->len)
        g_string_append_printf(out, INDENT "and %u more; mleak diff --all lists them\n", pairs->len - shown);
}

static void write_settings(const struct printer *printer, GPtrArray *settings)
{
    if (settings->len)
        write_heading(printer, "Settings that differ:");
    FOR_EACH (const struct setting_pair, pair, settings) {
        g_string_append(printer->out, INDENT);
        put_untrusted(printer->out, pair->name);
        for (int side = 0; side < 2; side++) {
            g_string_append_printf(printer->out, "\n" INDENT INDENT "%s: ", sides[side]);
            put_untrusted(printer->out, !pair->in[side]   ? "(not set)"
                                        : *pair->in[side] ? pair->in[side]
                                                          : "(empty)");
        }
        g_string_append_c(printer->out, '\n');
    }
}

static void write_library(GString *out, const struct library_pair *pair)
{
    g_string_append(out, INDENT);
    put_untrusted(out, pair->name);
    for (int side = 0; side < 2; side++) {
        const struct library *library = pair->in[side];
        g_autofree char *build_id = library ? library_build_id(library) : NULL;
        g_string_append_printf(out, "\n" INDENT INDENT "%s: ", sides[side]);
        put_untrusted(out, library ? library->name : "(not loaded)");
        if (build_id)
            g_string_append_printf(out, ", build %.*s", BUILD_ID_SHOWN, build_id);
        if (library && library->compiler) {
            g_string_append(out, ", compiled by ");
            put_untrusted(out, library->compiler);
        }
    }
    g_string_append_c(out, '\n');
}

/* Of those that are not suspects: the ones that only this side loaded, or with -1 the ones that both did. */
static void write_names(GString *out, const char *label, GPtrArray *libraries, int only)
{
    guint count = 0;
    FOR_EACH (const struct library_pair, pair, libraries) {
        if (pair->suspect || only != (pair->in[0] && pair->in[1] ? -1 : pair->in[1] != NULL) ||
            count++ >= OTHER_LIBRARIES_SHOWN)
            continue;
        g_string_append(out, count == 1 ? label : ", ");
        put_untrusted(out, pair->name);
    }
    if (count > OTHER_LIBRARIES_SHOWN)
        g_string_append_printf(out, " and %u more", count - OTHER_LIBRARIES_SHOWN);
    g_string_append(out, count ? "\n" : "");
}

static void write_libraries(const struct printer *printer, GPtrArray *libraries, bool all)
{
    guint suspects = 0;
    FOR_EACH (const struct library_pair, pair, libraries) {
        if (pair->suspect && !suspects++)
            write_heading(printer, "Libraries on those stacks that differ:");
        if (pair->suspect)
            write_library(printer->out, pair);
    }
    if (suspects == libraries->len)
        return;
    write_heading(printer, suspects ? "Other libraries that differ:" : "Libraries that differ:");
    if (all || libraries->len - suspects <= OTHER_LIBRARIES_SHOWN) {
        for (guint i = suspects; i < libraries->len; i++)
            write_library(printer->out, libraries->pdata[i]);
        return;
    }
    write_names(printer->out, INDENT "Another build: ", libraries, -1);
    write_names(printer->out, INDENT "Only in A: ", libraries, 0);
    write_names(printer->out, INDENT "Only in B: ", libraries, 1);
    g_string_append(printer->out, INDENT "mleak diff --all describes them\n");
}

void render_comparison_text(const struct comparison *comparison, const struct render_settings *settings,
                            GString *out)
{
    const struct printer printer = {out, settings->colour};
    for (int side = 0; side < 2; side++) {
        g_string_append_printf(out, "%s is ", sides[side]);
        put_untrusted(out, comparison->paths[side]);
        g_string_append(out, ": ");
        put_verdict(out, comparison->reports[side]);
        put_job(out, comparison->reports[side]);
        g_string_append_c(out, '\n');
        write_remarks(out, "data is missing", comparison->reports[side]->losses);
        write_remarks(out, "note", comparison->reports[side]->notes);
    }
    write_one_sided(&printer, comparison, 0);
    write_one_sided(&printer, comparison, 1);
    write_shared(&printer, comparison);
    FOR_EACH (const struct peak_pair, pair, comparison->peaks)
        write_peak_pair(&printer, pair, settings->all);
    write_accumulation_pairs(&printer, comparison, settings->all);
    write_settings(&printer, comparison->settings);
    write_libraries(&printer, comparison->libraries, settings->all);
    if (!comparison->settings->len && !comparison->libraries->len)
        write_heading(&printer, "Nothing that was recorded of their environments differs.");
}

static json_t *pair_json(json_t *first, json_t *second)
{
    json_t *object = json_object();
    put_field(object, "a", first);
    put_field(object, "b", second);
    return object;
}

static json_t *run_json(const struct comparison *comparison, int side)
{
    const struct report *report = comparison->reports[side];
    return json_pack("{sossso}", "path", text_json(comparison->paths[side]), "verdict",
                     verdict_name(report->verdict), "losses", array_json(report->losses, remark_json));
}

static json_t *finding_pair_json(const void *item)
{
    const struct finding_pair *pair = item;
    return pair_json(pair->in[0] ? finding_json(pair->in[0]) : NULL,
                     pair->in[1] ? finding_json(pair->in[1]) : NULL);
}

static json_t *peak_pair_json(const void *item)
{
    const struct peak_pair *pair = item;
    json_t *object =
        pair_json(pair->in[0] ? peak_json(pair->in[0]) : NULL, pair->in[1] ? peak_json(pair->in[1]) : NULL);
    json_t *lines = json_array();
    for (guint i = 0; i < pair->lines->len; i++) {
        const struct peak_line *const *in = g_array_index(pair->lines, struct line_pair, i).in;
        json_array_append_new(
            lines, pair_json(in[0] ? peak_line_json(in[0]) : NULL, in[1] ? peak_line_json(in[1]) : NULL));
    }
    put_field(object, "differs", json_boolean(pair->differs));
    put_field(object, "lines", lines);
    return object;
}

static json_t *setting_pair_json(const void *item)
{
    const struct setting_pair *pair = item;
    json_t *object = pair_json(text_json(pair->in[0]), text_json(pair->in[1]));
    put_field(object, "name", text_json(pair->name));
    put_field(object, "variable", json_boolean(pair->is_variable));
    return object;
}

static json_t *library_pair_json(const void *item)
{
    const struct library_pair *pair = item;
    json_t *object = pair_json(pair->in[0] ? library_json(pair->in[0]) : NULL,
                               pair->in[1] ? library_json(pair->in[1]) : NULL);
    put_field(object, "name", text_json(pair->name));
    put_field(object, "suspect", json_boolean(pair->suspect));
    return object;
}

void render_comparison_json(const struct comparison *comparison,
                            G_GNUC_UNUSED const struct render_settings *settings, GString *out)
{
    json_t *object = json_pack("{siso}", "schema", REPORT_SCHEMA, "runs",
                               pair_json(run_json(comparison, 0), run_json(comparison, 1)));
    put_field(object, "findings", array_json(comparison->findings, finding_pair_json));
    put_field(object, "accumulations", array_json(comparison->accumulations, finding_pair_json));
    put_field(object, "peaks", array_json(comparison->peaks, peak_pair_json));
    put_field(object, "settings", array_json(comparison->settings, setting_pair_json));
    put_field(object, "libraries", array_json(comparison->libraries, library_pair_json));
    put_json(out, object, true);
    g_string_append_c(out, '\n');
}
