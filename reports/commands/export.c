/* mleak export. */
#include "common/values.h"
#include "reports/commands/metrics_server.h"
#include "reports/commands/reporting.h"
#include "reports/load/directory.h"

#include <errno.h>
#include <unistd.h>

#define DEFAULT_MOST_RUNS 200

/* The usual directory is made by the first job, but one that was typed may be a slip. */
static bool is_readable_folder(const char *path)
{
    if (access(path, R_OK) != 0)
        return !print_error("cannot read %s: %s", path, g_strerror(errno));
    return g_file_test(path, G_FILE_TEST_IS_DIR) ||
           !print_error("%s is not a folder; for one capture or pack, use `mleak report --format prometheus`",
                        path);
}

static bool export_folder(const char *path, const char *address, const char *most_runs,
                          const struct analysis_settings *settings)
{
    uint64_t most = DEFAULT_MOST_RUNS;
    if (most_runs && !parse_count(most_runs, &most))
        return !print_error("--max-runs %s is not valid; use " COUNT_CHOICES, most_runs);
    if (path && !is_readable_folder(path))
        return false;
    g_autofree char *usual = usual_directory();
    struct scraper *scraper = scraper_new(path ? path : usual, settings, (guint)MIN(most, G_MAXUINT));
    bool served = serve_metrics(address ? address : DEFAULT_ADDRESS, scraper);
    scraper_free(scraper);
    return served;
}

int command_export(char **arguments)
{
    struct analysis_settings settings = {.extras = WITH_FORECAST | WITH_TIMELINES};
    g_autofree char *address = NULL, *most_runs = NULL, *baseline = NULL;
    g_auto(GStrv) suppressions = NULL;
    const GOptionEntry options[] = {
        {"listen", 0, 0, G_OPTION_ARG_FILENAME, &address,
         "Where to serve (default " DEFAULT_ADDRESS "); port 0 takes any that is free", "ADDRESS:PORT"},
        {"max-runs", 0, 0, G_OPTION_ARG_FILENAME, &most_runs,
         "The most runs that a scrape describes (default " G_STRINGIFY(DEFAULT_MOST_RUNS) ")", "N"},
        {"suppressions", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &suppressions,
         "Excuse what FILE's leak:PATTERN lines match; may be repeated", "FILE"},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &baseline,
         "Excuse the findings in FILE, a baseline or a JSON report", "FILE"},
        {"allow-untraced", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings.allowed_untraced,
         "Pass a run though program NAME could not be traced; may be repeated", "NAME"},
        {0}};
    struct usage usage = {"export", "[DIR]", "mleak export --listen 127.0.0.1:19190 captures", options,
                          false};
    g_auto(GStrv) operands = parse_arguments(&usage, arguments, &settings);
    bool served = operands && is_one_run(usage.name, operands) &&
                  read_known_leaks(suppressions, baseline, &settings) &&
                  export_folder(operands[0], address, most_runs, &settings);
    analysis_settings_clear(&settings);
    return served ? 0 : STATUS_BAD_INPUT;
}
