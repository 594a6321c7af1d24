/* mleak inspect. */
#include "common/folder.h"
#include "common/system.h"
#include "common/values.h"
#include "reports/commands/inspect_access.h"
#include "reports/commands/inspect_job.h"
#include "reports/commands/reporting.h"
#include "reports/render/inspection.h"

#include <unistd.h>

static const double DEFAULT_INTERVAL = 5, LEAST_INTERVAL = 0.1, DEFAULT_PAUSE = 10, LEAST_PAUSE = 0.001,
                    MOST_SECONDS = 86400;

/* As they were typed, or NULL. */
struct options {
    char *interval, *pause, *format, *file, *floor, *handle_floor;
    gboolean no_children;
};

static bool read_seconds(const char *option, const char *text, double least, double *seconds)
{
    char *unit = "";
    if (text)
        *seconds = g_ascii_strtod(text, &unit);
    return (*seconds >= least && *seconds <= MOST_SECONDS &&
            (!*unit || strcmp(unit + strspn(unit, " "), "s") == 0)) ||
           !print_error("--%s %s is not valid; use a number of seconds from %g to %g", option, text, least,
                        MOST_SECONDS);
}

static bool read_pid(char **operands, const char *example, int *pid)
{
    guint64 number = 0;
    if (g_strv_length(operands) != 1)
        return !print_error("`mleak inspect` takes the id of one process, as in: %s", example);
    if (!g_ascii_string_to_unsigned(operands[0], 10, 1, G_MAXINT, &number, NULL))
        return !print_error("%s is not the id of a process; `pgrep -af NAME` finds that", operands[0]);
    *pid = (int)number;
    g_autofree char *problem = why_not_a_process(*pid);
    return !problem || !print_error("%s", problem);
}

static int inspect(char **operands, const char *example, const struct options *options)
{
    static const enum status statuses[] = {[VERDICT_CLEAN] = STATUS_CLEAN,
                                           [VERDICT_LEAK] = STATUS_LEAK,
                                           [VERDICT_INCONCLUSIVE] = STATUS_INCONCLUSIVE};
    struct inspect_request request = {.longest_pause = DEFAULT_PAUSE, .with_children = !options->no_children};
    double interval = DEFAULT_INTERVAL;
    uint64_t floor_bytes = DEFAULT_FLOOR_BYTES, floor_count = DEFAULT_FLOOR_COUNT;
    bool as_json = options->format && g_ascii_strcasecmp(options->format, "json") == 0;
    if (options->format && !as_json && g_ascii_strcasecmp(options->format, "text") != 0)
        return print_error("--format %s is not valid; use one of text, json", options->format);
    if (!read_seconds("interval", options->interval, LEAST_INTERVAL, &interval) ||
        !read_seconds("max-pause", options->pause, LEAST_PAUSE, &request.longest_pause) ||
        !read_floors(options->floor, options->handle_floor, &floor_bytes, &floor_count) ||
        !read_pid(operands, example, &request.pid))
        return STATUS_BAD_INPUT;
    if (variable(MINE_VARIABLE) && is_package_list(variable(MINE_VARIABLE)))
        g_strlcpy(request.own.named, variable(MINE_VARIABLE), sizeof request.own.named);
    if (isatty(STDERR_FILENO))
        fprintf(stderr,
                "mleak: taking snapshots %g s apart: two to six of them. Ctrl-C does the job no harm.\n",
                interval);
    offer_to_oom_killer();
    struct inspection *inspection = inspection_new(interval, (double)floor_bytes, (double)floor_count);
    g_autofree char *problem = inspect_job(&request, inspection);
    g_autoptr(GString) text = g_string_new(NULL);
    if (problem)
        print_error("%s", problem);
    else if (as_json)
        render_inspection_json(inspection, text);
    else
        render_inspection_text(inspection, !options->file && wants_colour(stdout), text);
    enum status status =
        !problem && emit(text, options->file, stdout) ? statuses[inspection->verdict] : STATUS_BAD_INPUT;
    inspection_free(inspection);
    return status;
}

int command_inspect(char **arguments)
{
    struct options given = {0};
    const GOptionEntry entries[] = {
        {"interval", 'n', 0, G_OPTION_ARG_FILENAME, &given.interval,
         "The time between snapshots; let it span a few of the job's steps (default 5)", "SECONDS"},
        {"max-pause", 0, 0, G_OPTION_ARG_FILENAME, &given.pause,
         "The longest that one pause may hold up the job (default 10)", "SECONDS"},
        {"no-children", 0, 0, G_OPTION_ARG_NONE, &given.no_children, "Leave the process's children alone",
         NULL},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &given.format, "One of text, json (default text)", "F"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &given.file, "Write the report to FILE", "FILE"},
        {"floor", 0, 0, G_OPTION_ARG_FILENAME, &given.floor,
         "The most that a keeper may grow by in two intervals (default 1MiB)", "SIZE"},
        {"handle-floor", 0, 0, G_OPTION_ARG_FILENAME, &given.handle_floor,
         "The same in descriptors or threads (default 32)", "N"},
        {0}};
    struct usage usage = {"inspect", "PID", "mleak inspect --interval 30 4242", entries, false};
    g_auto(GStrv) operands = parse_arguments(&usage, arguments, NULL);
    int status = operands ? inspect(operands, usage.example, &given) : STATUS_BAD_INPUT;
    for (const GOptionEntry *entry = entries; entry->long_name; entry++)
        if (entry->arg == G_OPTION_ARG_FILENAME)
            g_free(*(char **)entry->arg_data);
    return status;
}
