/* Which Python and which malloc a process has. With no shim in it to ask, they are known by their exports. */
#ifndef MLEAK_HEAP_LIVE_RUNTIME_H
#define MLEAK_HEAP_LIVE_RUNTIME_H

#include "heap/graph/job.h"

struct runtime {
    unsigned python_version; /* 312 for 3.12, or 0 */
    bool reads_python;       /* false if it has none, or one whose objects cannot be read */
    enum malloc_kind malloc;
    bool has_libc; /* glibc, as a shared library */
    bool has_shim, uses_gpu;
};

/* Fills in the facts about Python and the allocator. Those borrow `examples`, an empty array of addresses. */
struct runtime identify_runtime(struct job_facts *facts, GArray *examples);

#endif
