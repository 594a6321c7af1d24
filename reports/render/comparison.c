/* mleak diff, as text and as JSON. */
#include "reports/model/environment.h"
#include "reports/render/json.h"
#include "reports/render/text.h"

enum { OTHER_LIBRARIES_SHOWN = 8, BUILD_ID_SHOWN = 12 };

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
        write_heading(printer, "Nothing grows in only one of them.");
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
    put_field(object, "settings", array_json(comparison->settings, setting_pair_json));
    put_field(object, "libraries", array_json(comparison->libraries, library_pair_json));
    put_json(out, object, true);
    g_string_append_c(out, '\n');
}
