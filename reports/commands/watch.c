/* mleak watch. It changes no mode of the terminal between screens, so there is nothing to restore on Ctrl-C.
 */
#include "common/folder.h"
#include "reports/commands/reporting.h"
#include "reports/support/progress.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double DEFAULT_SECONDS = 2, LEAST_SECONDS = 0.1, MOST_SECONDS = 86400;

/* Watching a large job takes at most a fifth of a core. */
enum { REST_PER_WORK = 4 };

/* Puts the screen over the last, whose height is given. Lines are cut and not wrapped, to keep that count
 * true. */
static guint fit_to_terminal(GString *screen, guint last_height, bool is_last)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    g_auto(GStrv) lines = g_strsplit(screen->str, "\n", -1);
    guint height = g_strv_length(lines) - 1;
    if (size.ws_row > 1 && !is_last)
        height = MIN(height, size.ws_row - 1u);
    g_string_assign(screen, is_last ? "\r" : "\r\033[?7l");
    if (last_height)
        g_string_append_printf(screen, "\033[%uA", last_height);
    for (guint i = 0; i < height; i++)
        g_string_append_printf(screen, "\033[2K%s\n", lines[i]);
    g_string_append(screen, "\033[0m\033[J\033[?7h");
    return height;
}

static int watch(const char *path, const struct analysis_settings *settings, double seconds, bool once)
{
    bool redraws = isatty(STDOUT_FILENO) && g_strcmp0(variable("TERM"), "dumb") != 0;
    progress_start();
    for (guint height = 0, screens = 0;; screens++) {
        gint64 started = g_get_monotonic_time();
        struct run *run = open_run(path);
        if (!run)
            return STATUS_BAD_INPUT;
        struct judged_run judged = judge_run(run, settings);
        bool is_last = once || !run->running || run->names /* a pack does not move on */;
        g_autoptr(GString) screen = g_string_new(screens && !redraws ? "\n" : "");
        render_forecast(judged.report, &(struct render_settings){.colour = wants_colour(stdout)}, screen);
        if (redraws)
            height = fit_to_terminal(screen, height, is_last);
        bool succeeded = emit(screen, NULL, stdout) && (!is_last || check_all_readable(run));
        judged_run_clear(&judged);
        if (is_last || !succeeded)
            return succeeded ? 0 : STATUS_BAD_INPUT;
        g_usleep((gulong)fmax(seconds * G_USEC_PER_SEC,
                              (double)(g_get_monotonic_time() - started) * REST_PER_WORK));
    }
}

int command_watch(char **arguments)
{
    struct analysis_settings settings = {.extras = WITH_FORECAST};
    g_autofree char *interval = NULL;
    gboolean once = false;
    const GOptionEntry options[] = {
        {"interval", 'n', 0, G_OPTION_ARG_FILENAME, &interval, "The time between screens (default 2)",
         "SECONDS"},
        {"once", 0, 0, G_OPTION_ARG_NONE, &once, "Show one screen, and do not wait for the job to end", NULL},
        {0}};
    struct usage usage = {"watch", "[DIR]", "mleak watch --interval 10 captures", options, false};
    g_auto(GStrv) operands = parse_arguments(&usage, arguments, &settings);
    if (!operands || !is_one_run(usage.name, operands))
        return STATUS_BAD_INPUT;
    char *unit = "";
    double seconds = interval ? g_ascii_strtod(interval, &unit) : DEFAULT_SECONDS;
    if (!(seconds >= LEAST_SECONDS && seconds <= MOST_SECONDS) ||
        (*unit && strcmp(unit + strspn(unit, " "), "s") != 0))
        return print_error("--interval %s is not valid; use a number of seconds from %g to %g", interval,
                           LEAST_SECONDS, MOST_SECONDS);
    return watch(operands[0], &settings, seconds, once);
}
