/* The list of files that the process has loaded as code. Callers hold the tracker's lock and run on the side
 * stack. */
#ifndef MLEAK_GAUGES_LIBRARIES_H
#define MLEAK_GAUGES_LIBRARIES_H

#include "shim/base/map.h"

/* All zeros is an empty one. */
struct libraries {
    struct map seen;
    uint64_t due_ns;
    int64_t code_kib; /* at the last survey */
};

/* Records those that are new. Unless forced, does so at ever longer intervals, and only if the kernel's total
 * of their code has changed. `code_kib` is negative where it gives none. */
void libraries_survey(struct libraries *libraries, int64_t code_kib, bool force);

#endif
