#ifndef MLEAK_LOAD_LOAD_H
#define MLEAK_LOAD_LOAD_H

#include "reports/model/run.h"

/* Loads a pack, or the newest run at `path`. A file that cannot be used is listed in the run, and the rest
 * are loaded. Returns NULL, with a message for the caller to free, if there is no run at all. Only a run that
 * was loaded `for_pack` keeps its captures' bytes. */
struct run *load_run(const char *path, bool for_pack, char **problem);

/* Loads the run that has these files, in the same way. */
struct run *load_files(GPtrArray *files);

#endif
