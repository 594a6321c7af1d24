/* mleak diff. */
#include "reports/analysis/compare.h"
#include "reports/commands/reporting.h"
#include "reports/support/progress.h"

static bool compare_runs(char **paths, struct analysis_settings *settings, comparison_renderer *render,
                         const struct render_settings *rendering, const char *file)
{
    progress_start();
    struct run *first = open_run(paths[0]), *second = first ? open_run(paths[1]) : NULL;
    if (!second) {
        if (first)
            run_free(first);
        return false;
    }
    struct judged_run judged[2];
    judged[0] = judge_run(first, settings);
    /* Runs that were recorded with different floors would differ by that alone. */
    settings->floor_bytes = (uint64_t)judged[0].report->floor_bytes;
    settings->floor_count = (uint64_t)judged[0].report->floor_count;
    judged[1] = judge_run(second, settings);
    struct comparison comparison = {{judged[0].report, judged[1].report}, .paths = {paths[0], paths[1]}};
    compare_reports(&comparison);
    g_autoptr(GString) text = g_string_new(NULL);
    render(&comparison, rendering, text);
    bool succeeded = emit(text, file, stdout);
    comparison_clear(&comparison);
    for (int side = 0; side < 2; side++) {
        succeeded &= check_all_readable(judged[side].run);
        judged_run_clear(&judged[side]);
    }
    return succeeded;
}

int command_diff(char **arguments)
{
    struct analysis_settings settings = {.extras = WITH_PEAKS};
    g_autofree char *format = NULL, *file = NULL;
    gboolean all = false;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "One of text, json (default text)", "F"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &file, "Write the comparison to FILE", "FILE"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &all,
         "List every accumulation, and describe every library that differs", NULL},
        {0}};
    struct usage usage = {"diff", "A B", "mleak diff cluster.mleak.zst captures", options, false};
    g_auto(GStrv) paths = parse_arguments(&usage, arguments, &settings);
    if (!paths)
        return STATUS_BAD_INPUT;
    if (g_strv_length(paths) != 2)
        return print_error("`mleak diff` takes two directories or packs, as in: %s", usage.example);
    bool as_json = format && g_ascii_strcasecmp(format, "json") == 0;
    if (format && !as_json && g_ascii_strcasecmp(format, "text") != 0)
        return print_error("--format %s is not valid; use one of text, json", format);
    struct render_settings rendering = {.colour = !file && wants_colour(stdout), .all = all};
    return compare_runs(paths, &settings, as_json ? render_comparison_json : render_comparison_text,
                        &rendering, file)
               ? 0
               : STATUS_BAD_INPUT;
}
