/* Finds what was recorded of a scheduler's job. */
#ifndef MLEAK_LOAD_SCHEDULED_H
#define MLEAK_LOAD_SCHEDULED_H

#include <glib.h>

/* As find_newest_run, but `path` may also be a job's id or its folder. That gives all of the job's trees. */
GPtrArray *find_run_or_job(const char *path, char **problem);

#endif
