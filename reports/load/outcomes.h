/* What processes and `mleak run` saw of others' ends. */
#ifndef MLEAK_LOAD_OUTCOMES_H
#define MLEAK_LOAD_OUTCOMES_H

#include "reports/model/run.h"

/* A parent may look at its child before the child has come to record anything. */
#define LONGEST_STARTUP_NS ((uint64_t)1000000000)

/* Equal for all users of a pid. A negative stand-in for one means something only to its `parent`. */
uint64_t pid_key(uint64_t machine, int pid, int parent);

/* An index of the run's outcomes, for outcome_of. */
GArray *index_outcomes(const struct run *run);

/* Of the process that had this key at that time: its end if anyone waited for it, or else the last that is
 * known. May be NULL. */
const struct outcome *outcome_of(const GArray *index, uint64_t key, uint64_t since_ns);

#endif
