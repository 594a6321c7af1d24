/* The way from a path to reports, and the options that steer it. */
#ifndef MLEAK_COMMANDS_REPORTING_H
#define MLEAK_COMMANDS_REPORTING_H

#include "reports/commands/commands.h"

/* A run with what was concluded about it. */
struct judged_run {
    struct run *run;
    struct symbols *symbols;
    struct report *report;
};

/* Loads the newest run at `path`, or in the usual place if that is NULL. Returns NULL after printing an
 * error. */
struct run *open_run(const char *path);
struct run *open_run_for_pack(const char *path);

/* Takes the run. */
struct judged_run judge_run(struct run *run, const struct analysis_settings *settings);
void judged_run_clear(struct judged_run *judged);

/* Names each file of the run that could not be read. Returns whether there was none. */
bool check_all_readable(const struct run *run);

bool wants_colour(FILE *stream);

/* To the file, or if that is NULL to the stream. Returns false after printing an error. */
bool emit(const GString *bytes, const char *file, FILE *stream);

struct format {
    const char *name;
    renderer *render;
    unsigned extras, heeds;
};

struct output {
    const struct format *format;
    char *file; /* or NULL for the request's stream */
};

/* Whether any of the outputs heeds that setting. */
bool is_heeded(const GArray *outputs, unsigned setting);

/* What `run`, `report` and `check` were asked for. */
struct request {
    struct analysis_settings analysis;
    struct render_settings rendering;
    gboolean strict;
    char *process; /* as it was typed, or NULL */
    GArray *outputs;
    FILE *stream;
};

/* Parses the command's own options, those of the gate and those of the formats, and reads the files that they
 * name. Returns the operands for the caller to free, or NULL after printing an error. Clear the request
 * either way.
 */
char **parse_request(const struct usage *usage, char **arguments, struct request *request);
void request_clear(struct request *request);

/* Either may be NULL. Returns false after printing an error. Clear the settings either way. */
bool read_known_leaks(char **suppressions, const char *baseline, struct analysis_settings *settings);
void analysis_settings_clear(struct analysis_settings *settings);

/* Takes the run, judges it, and writes every output. Returns `mleak check`'s status. */
enum status judge_and_write(struct run *run, const struct request *request);

#endif
