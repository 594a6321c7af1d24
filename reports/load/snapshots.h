/* One stretch of a long process's life, judged as a run of its own. The pytest plugin copies the process's
 * capture between the repeats of a test, which the capture's own history is too coarse to tell apart. */
#ifndef MLEAK_LOAD_SNAPSHOTS_H
#define MLEAK_LOAD_SNAPSHOTS_H

#include "reports/model/run.h"

/* `folder` holds copies of one capture, each named by the number of steps that had been taken. Stacks end
 * where they reach Python files whose paths begin with one of `runners`, and what those files allocate for
 * themselves is left out. Returns NULL, with a message for the caller to free, if a copy cannot be used. */
struct run *load_snapshots(const char *folder, char **runners, char **problem);

#endif
