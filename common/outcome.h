/* What a process used, and how it ended. Nothing here allocates. */
#ifndef MLEAK_COMMON_OUTCOME_H
#define MLEAK_COMMON_OUTCOME_H

#include "capture/format.h"

#include <stdbool.h>
#include <sys/resource.h>

/* From what wait4 gave. */
struct mleak_outcome outcome_of_wait(int pid, int status, const struct rusage *usage);

/* So far, of a process that nobody has waited for. Returns false if there is none with that pid. */
bool outcome_so_far(int pid, struct mleak_outcome *outcome);

#endif
