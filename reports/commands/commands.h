/* The subcommands, and what they share. */
#ifndef MLEAK_COMMANDS_COMMANDS_H
#define MLEAK_COMMANDS_COMMANDS_H

#include "reports/analysis/analyse.h"
#include "reports/render/render.h"

#include <stdio.h>

enum status { STATUS_CLEAN, STATUS_LEAK, STATUS_BAD_INPUT, STATUS_INCONCLUSIVE };

/* X(name, summary) */
#define COMMANDS(X)                                                                                  \
    X(run, "Run a command under mleak, and report even if it is killed")                             \
    X(report, "Report on the newest run, finished or still running")                                 \
    X(check, "Report, and exit with 0 for clean, 1 for a leak, 2 for bad input, 3 for inconclusive") \
    X(diff, "Show what grows in only one of two runs, and how their environments differ")            \
    X(watch, "Follow a running job: what grows fastest, and how long its memory will last")          \
    X(export, "Serve Prometheus metrics for all the running jobs in a folder")                       \
    X(inspect, "Name what grows in a process that is already running, without the shim")             \
    X(pack, "Turn a run into one file that every command opens on any machine")                      \
    X(doctor, "Examine this machine's CUDA set-up, and what a Python or a library needs of it")

#define X(name, summary) int command_##name(char **arguments);
COMMANDS(X)
#undef X

/* Prints "mleak: ..." on stderr and returns STATUS_BAD_INPUT. */
G_GNUC_PRINTF(1, 2) int print_error(const char *format, ...);

struct usage {
    const char *name, *operands, *example;
    const GOptionEntry *options;
    bool options_come_first;
};

/* Parses the command's own options and those that govern judging, unless `settings` is NULL. Returns the
 * operands, for the caller to free, or NULL after printing an error. */
char **parse_arguments(const struct usage *usage, char **arguments, struct analysis_settings *settings);

/* The values of --floor and --handle-floor, either of which may be NULL. Returns false after printing an
 * error. */
bool read_floors(const char *floor_bytes, const char *floor_count, uint64_t *bytes, uint64_t *count);

/* Prints an error if there is more than one operand. */
bool is_one_run(const char *command, char **operands);

#endif
