/* JUnit XML, which CI systems show as tests: one for each finding, accumulation, budget and gap in the data.
 */
#include "reports/render/accumulations.h"
#include "reports/render/sentences.h"
#include "reports/render/text.h"

struct suite {
    GString *cases;
    unsigned tests, failures, errors, skipped;
};

/* `outcome` is an element's name, or NULL for a pass. The texts have been through put_untrusted. */
static void add_case(struct suite *suite, const char *name, const char *outcome, const char *message,
                     const char *details)
{
    g_autofree char *start =
        g_markup_printf_escaped("  <testcase classname=\"mleak\" name=\"%s\" time=\"0\">\n", name);
    g_autofree char *body = !outcome ? g_markup_printf_escaped("   <system-out>%s</system-out>\n", details)
                                     : g_markup_printf_escaped("   <%s message=\"%s\">%s</%s>\n", outcome,
                                                               message, details, outcome);
    g_string_append_printf(suite->cases, "%s%s  </testcase>\n", start, body);
    suite->tests++;
    suite->failures += g_strcmp0(outcome, "failure") == 0;
    suite->errors += g_strcmp0(outcome, "error") == 0;
    suite->skipped += g_strcmp0(outcome, "skipped") == 0;
}

/* CI systems follow a test from run to run by its name, so that has no amount and no line number. */
static char *name_of(const struct finding *finding, GHashTable *times_used)
{
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%s %s", resources[finding->resource].name, finding_kind_name(finding->kind));
    if (is_of_blocks(finding) && finding->trace.culprit && finding->trace.culprit->function) {
        g_string_append(name, " in ");
        put_function(name, finding->trace.culprit);
    }
    char *id = finding->ids->pdata[0];
    guint times = GPOINTER_TO_UINT(g_hash_table_lookup(times_used, id)) + 1;
    g_hash_table_insert(times_used, id, GUINT_TO_POINTER(times));
    g_string_append_printf(name, " (%s)", id);
    if (times > 1)
        g_string_append_printf(name, " %u", times);
    return g_string_free(name, false);
}

static void add_findings(struct suite *suite, GPtrArray *findings, const struct run *run,
                         GHashTable *times_used)
{
    FOR_EACH (const struct finding, finding, findings) {
        g_autofree char *name = name_of(finding, times_used), *details = finding_text(finding, run);
        g_autofree char *message =
            finding->excuse ? SENTENCE(put_excuse, finding) : SENTENCE(put_title_and_line, finding);
        const char *outcome = finding->excuse ? "skipped" : finding->kind == KIND_LEAK ? "failure" : NULL;
        add_case(suite, name, outcome, message, details);
    }
}

static void add_accumulations(struct suite *suite, const struct report *report, GHashTable *times_used)
{
    FOR_EACH (const struct finding, accumulation, report->accumulations) {
        g_autofree char *name = name_of(accumulation, times_used),
                        *text = finding_text(accumulation, report->run);
        g_autofree char *message = SENTENCE(put_accumulation, report, accumulation);
        g_autofree char *details = g_strconcat(message, "\n\n", text, NULL);
        const char *outcome = accumulation->excuse                 ? "skipped"
                              : fails_strict(report, accumulation) ? "failure"
                                                                   : NULL;
        add_case(suite, name, outcome, message, details);
    }
}

void render_junit(const struct report *report, G_GNUC_UNUSED const struct render_settings *settings,
                  GString *out)
{
    g_autoptr(GString) cases = g_string_new(NULL), summary = g_string_new(NULL);
    g_autoptr(GHashTable) times_used = g_hash_table_new(g_str_hash, g_str_equal);
    struct suite suite = {.cases = cases};
    write_summary(&(struct printer){summary, false}, report);
    add_findings(&suite, report->findings, report->run, times_used);
    add_findings(&suite, report->excused, report->run, times_used);
    add_accumulations(&suite, report, times_used);
    for (int kind = 0; kind < BUDGET_COUNT; kind++) {
        g_autofree char *name = g_strconcat("budget for ", budget_name(kind), NULL);
        g_autofree char *message = SENTENCE(put_budget, report, kind);
        g_autoptr(GString) details = g_string_new(message);
        bool exceeded = is_exceeded(&report->budgets[kind]);
        if (exceeded && (kind == BUDGET_PEAK || kind == BUDGET_GPU_PEAK))
            write_peaks(&(struct printer){g_string_append_c(details, '\n'), false}, report, PEAKS_NOTABLE);
        if (report->budgets[kind].limit)
            add_case(&suite, name, exceeded ? "failure" : NULL, message, details->str);
    }
    if (report->losses->len) {
        g_autofree char *message = SENTENCE(put_remark, report->losses->pdata[0]);
        add_case(&suite, "no data is missing", "error", message, summary->str);
    } else if (report->verdict == VERDICT_CLEAN) {
        add_case(&suite, "no leak", NULL, NULL, summary->str);
    }
    const struct process *root = report->run->processes->len ? report->run->processes->pdata[0] : NULL;
    g_autofree char *escaped = g_markup_escape_text(summary->str, -1);
    g_string_append_printf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        " <testsuite name=\"mleak\" tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\" "
        "time=\"%.3f\">\n%s  <system-out>%s</system-out>\n </testsuite>\n</testsuites>\n",
        suite.tests, suite.failures, suite.errors, suite.skipped, root ? (double)root->duration_ns / 1e9 : 0,
        cases->str, escaped);
}
