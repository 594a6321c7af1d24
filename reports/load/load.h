#ifndef MLEAK_LOAD_LOAD_H
#define MLEAK_LOAD_LOAD_H

#include "reports/model/run.h"

/* Loads a pack, or the newest run at `path`. A file that cannot be used is listed in the run, and the rest
 * are loaded. Returns NULL, with a message for the caller to free, if there is no run at all. */
struct run *load_run(const char *path, char **problem);

#endif
