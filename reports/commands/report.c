/* mleak report and mleak check. */
#include "common/folder.h"
#include "reports/commands/commands.h"
#include "reports/load/directory.h"
#include "reports/load/load.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

static bool wants_colour(FILE *stream)
{
    return isatty(fileno(stream)) && !variable("NO_COLOR") && g_strcmp0(variable("TERM"), "dumb") != 0;
}

static bool write_out(const struct report *report, const struct delivery *delivery)
{
    FILE *stream = delivery->file ? fopen(delivery->file, "we") : delivery->stream;
    bool written = false;
    if (stream) {
        g_autoptr(GString) text = g_string_new(NULL);
        delivery->render(report, &(struct render_settings){.colour = wants_colour(stream)}, text);
        written = fwrite(text->str, 1, text->len, stream) == text->len;
        written &= (delivery->file ? fclose(stream) : fflush(stream)) == 0;
    }
    if (!written)
        complain("cannot write the report to %s: %s", delivery->file ? delivery->file : "its output",
                 g_strerror(errno));
    return written;
}

enum status deliver_report(const char *path, const struct analysis_settings *settings,
                           const struct delivery *delivery)
{
    static const enum status statuses[] = {[VERDICT_CLEAN] = STATUS_CLEAN,
                                           [VERDICT_LEAK] = STATUS_LEAK,
                                           [VERDICT_INCONCLUSIVE] = STATUS_INCONCLUSIVE};
    char usual[PATH_MAX];
    default_directory(usual);
    if (!path)
        path = variable("MLEAK_DIR") ? variable("MLEAK_DIR") : usual;
    g_autofree char *problem = NULL;
    struct run *run = load_run(path, &problem);
    if (!run)
        return complain("%s", problem);
    /* A text report names them too, but only one that goes to stderr saves saying it there. */
    if (delivery->stream != stderr)
        FOR_EACH (char, message, run->unreadable)
            complain("%s", message);
    struct symbols *symbols = symbols_new();
    struct analysis_settings fitted = *settings;
    fitted.only_notable = delivery->render == render_text && !settings->list_unreleased;
    struct report *report = analyse(run, symbols, &fitted);
    enum status status =
        write_out(report, delivery) && !run->unreadable->len ? statuses[report->verdict] : STATUS_BAD_INPUT;
    report_free(report);
    symbols_free(symbols);
    run_free(run);
    return status;
}

#define X(name) ", " #name
static const char *const format_names = &(FORMATS(X))[sizeof ", " - 1];
#undef X

static renderer *find_renderer(const char *format)
{
#define X(name) strcmp(format, #name) == 0 ? render_##name:
    return FORMATS(X) NULL;
#undef X
}

static enum status report_on_operand(struct usage usage, char **arguments)
{
    struct analysis_settings settings = {0};
    g_autofree char *format = NULL, *file = NULL,
                    *format_help = g_strconcat("One of ", format_names, " (default text)", NULL);
    gboolean at_exit = false;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, format_help, "F"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &file, "Write to FILE and not to standard output", "FILE"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &settings.list_unreleased,
         "Also list every process, and all that was still held at the end", NULL},
        {"at-exit", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &at_exit, NULL,
         NULL}, /* the shim's way of calling */
        {0}};
    usage.options = options;
    g_auto(GStrv) operands = parse_arguments(&usage, arguments, &settings);
    if (!operands)
        return STATUS_BAD_INPUT;
    if (operands[0] && operands[1])
        return complain("`mleak %s` takes one directory, but was also given %s", usage.name, operands[1]);
    struct delivery delivery = {find_renderer(format ? format : "text"), at_exit ? stderr : stdout, file};
    if (!delivery.render)
        return complain("--format %s is not valid; use one of %s", format, format_names);
    enum status status = deliver_report(operands[0], &settings, &delivery);
    if (at_exit)
        prune_default_directory(operands[0]);
    return status;
}

int command_report(char **arguments)
{
    struct usage usage = {"report", "[DIR]", .example = "mleak report --format json -o leaks.json"};
    return report_on_operand(usage, arguments) == STATUS_BAD_INPUT ? STATUS_BAD_INPUT : 0;
}

int command_check(char **arguments)
{
    return report_on_operand((struct usage){"check", "[DIR]", .example = "mleak check --floor 8MiB captures"},
                             arguments);
}
