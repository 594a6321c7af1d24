/* mleak report and mleak check. */
#include "reports/commands/reporting.h"
#include "reports/load/directory.h"
#include "reports/load/snapshots.h"

static struct run *open_snapshots(const char *folder, char **runners)
{
    g_autofree char *problem = NULL;
    struct run *run = load_snapshots(folder, runners, &problem);
    if (!run)
        print_error("%s", problem);
    return run;
}

static enum status report_on_operand(struct usage usage, char **arguments)
{
    struct request request = {.stream = stdout};
    gboolean at_exit = false;
    g_autofree char *snapshots = NULL;
    g_auto(GStrv) runners = NULL;
    /* The first is the shim's way of calling, and the others are the pytest plugin's. */
    const GOptionEntry options[] = {
        {"at-exit", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &at_exit, NULL, NULL},
        {"snapshots", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &snapshots, NULL, NULL},
        {"runner", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME_ARRAY, &runners, NULL, NULL},
        {0}};
    usage.options = options;
    g_auto(GStrv) operands = parse_request(&usage, arguments, &request);
    request.stream = at_exit ? stderr : stdout;
    enum status status = STATUS_BAD_INPUT;
    if (operands && is_one_run(usage.name, operands))
        status =
            judge_and_write(snapshots ? open_snapshots(snapshots, runners) : open_run(operands[0]), &request);
    if (operands && at_exit)
        prune_default_directory(operands[0]);
    request_clear(&request);
    return status;
}

int command_report(char **arguments)
{
    struct usage usage = {"report", "[DIR]", .example = "mleak report --format html -o leaks.html"};
    return report_on_operand(usage, arguments) == STATUS_BAD_INPUT ? STATUS_BAD_INPUT : 0;
}

int command_check(char **arguments)
{
    struct usage usage = {"check", "[DIR]",
                          .example = "mleak check --baseline known.json --write junit=leaks.xml captures"};
    return report_on_operand(usage, arguments);
}
