/* Finds the running jobs of a capture directory again and again, without reading the ended ones each time. */
#ifndef MLEAK_LOAD_RUNNING_H
#define MLEAK_LOAD_RUNNING_H

#include "reports/model/run_state.h"

#include <glib.h>
#include <stdbool.h>

struct found_run {
    char *name; /* of its first tree's folder */
    enum run_state state;
    GPtrArray *files; /* for load_files */
    bool is_closed;   /* one of its folders cannot be listed, so `files` is not all */
};

struct run_finder;

struct run_finder *run_finder_new(const char *directory);
void run_finder_free(struct run_finder *finder);

/* Adds every run to the count of its state. Returns those that are running, oldest first, and then those that
 * are unreadable, newest first. Returns NULL with a message if the directory cannot be read. The caller frees
 * either. */
GPtrArray *find_running(struct run_finder *finder, unsigned counts[RUN_STATE_COUNT], char **problem);

#endif
