/* GitHub-flavoured Markdown, for a job summary or a comment. */
#include "reports/render/accumulations.h"
#include "reports/render/sentences.h"
#include "reports/render/text.h"

/* GitHub drops a summary of over 1 MiB. */
enum { MOST_ITEMS = 50 };

/* Takes the text. A comment breaks up what GitHub would make a link, a mention or an issue's number of. */
static void put_inline(GString *out, char *text)
{
    for (const char *letter = text; *letter; letter++) {
        bool begins_link = strchr("@#", *letter) || g_str_has_prefix(letter, "://") ||
                           (letter - text >= 3 && g_ascii_strncasecmp(letter - 3, "www.", 4) == 0);
        if (strchr("<>&", *letter))
            g_string_append(out, *letter == '<' ? "&lt;" : *letter == '>' ? "&gt;" : "&amp;");
        else if (begins_link)
            g_string_append_printf(out, "<!---->\\%c<!---->", *letter);
        else if (strchr("\\`*_[]|~$", *letter))
            g_string_append_printf(out, "\\%c", *letter);
        else
            g_string_append_c(out, *letter);
    }
    g_free(text);
}

/* Not a fence, whose contents some renderers pass on unescaped. */
static void put_block(GString *out, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    if (*text)
        g_string_append_printf(out, "\n<pre>\n%s</pre>\n", escaped);
}

static void put_item(GString *out, const char *label, char *text)
{
    g_string_append_printf(out, "- %s", label);
    put_inline(out, text);
    g_string_append_c(out, '\n');
}

static void put_rest(GString *out, const GPtrArray *items)
{
    if (items->len > MOST_ITEMS)
        g_string_append_printf(out, "\nThere are %u more; `mleak report` lists them.\n\n",
                               items->len - MOST_ITEMS);
}

static void put_remarks(GString *out, const char *label, GPtrArray *remarks)
{
    for (guint i = 0; i < MIN(remarks->len, MOST_ITEMS); i++)
        put_item(out, label, SENTENCE(put_remark, remarks->pdata[i]));
    put_rest(out, remarks);
}

static void put_summary(GString *out, const struct report *report)
{
    if (is_all_clear(report))
        put_item(out, "mleak ", SENTENCE(put_sensitivity, report));
    for (int kind = 0; kind < BUDGET_COUNT; kind++)
        if (report->budgets[kind].limit)
            put_item(out, is_exceeded(&report->budgets[kind]) ? "**Over budget:** " : "Budget: ",
                     SENTENCE(put_budget, report, kind));
    put_remarks(out, "**Data is missing:** ", report->losses);
    put_remarks(out, "Note: ", report->notes);
    for (guint i = 0; i < MIN(report->unused_suppressions->len, MOST_ITEMS); i++)
        put_item(out, "Unused suppression: ", SENTENCE(put_unused, report->unused_suppressions->pdata[i]));
    put_rest(out, report->unused_suppressions);
}

static void put_accumulations(GString *out, const struct report *report)
{
    g_autoptr(GPtrArray) ordered = accumulations_in_order(report);
    g_string_append(out, ordered->len ? "\n### Accumulated, and not judged a leak\n\n" : "");
    for (guint i = 0; i < MIN(ordered->len, MOST_ITEMS); i++)
        put_item(out, fails_strict(report, ordered->pdata[i]) ? "❌ " : "",
                 SENTENCE(put_accumulation, report, ordered->pdata[i]));
    put_rest(out, ordered);
}

static void put_excused(GString *out, GPtrArray *excused)
{
    g_string_append(out, excused->len ? "\n### Not counted\n\n| Finding | Why |\n|---|---|\n" : "");
    for (guint i = 0; i < MIN(excused->len, MOST_ITEMS); i++) {
        g_string_append(out, "| ");
        put_inline(out, SENTENCE(put_title_and_line, excused->pdata[i]));
        g_string_append(out, " | ");
        put_inline(out, SENTENCE(put_excuse, excused->pdata[i]));
        g_string_append(out, " |\n");
    }
    put_rest(out, excused);
}

void render_markdown(const struct report *report, G_GNUC_UNUSED const struct render_settings *settings,
                     GString *out)
{
    g_string_append_printf(out, "## %s mleak: ",
                           fails_gate(report)     ? "❌"
                           : is_all_clear(report) ? "✅"
                                                  : "⚠️");
    put_verdict(out, report);
    /* The backticks around the command are the first and the last. */
    g_autofree char *job = SENTENCE(put_job, report);
    char *open = strchr(job, '`'), *close = strrchr(job, '`');
    if (open != close) {
        g_string_append(out, "\n\n<code>");
        put_inline(out, g_strndup(open + 1, (size_t)(close - open - 1)));
        g_string_append_printf(out, "</code>%s", close + 1);
    }
    g_string_append(out, "\n\n");
    put_summary(out, report);
    for (guint i = 0; i < MIN(report->findings->len, MOST_ITEMS); i++) {
        g_autofree char *text = finding_text(report->findings->pdata[i], report->run);
        g_string_append_printf(out, "\n### %u. ", i + 1);
        put_inline(out, SENTENCE(put_title, report->findings->pdata[i]));
        g_string_append_c(out, '\n');
        put_block(out, text + strcspn(text, "\n") + 1);
    }
    put_rest(out, report->findings);
    put_accumulations(out, report);
    g_autoptr(GString) details = g_string_new(NULL);
    write_failures(&(struct printer){details, false}, report, false);
    write_peaks(&(struct printer){details, false}, report, PEAKS_NOTABLE);
    put_block(out, details->str);
    put_excused(out, report->excused);
}
