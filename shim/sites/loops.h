/* The Python loops that the program's stacks are in, and how far each has come. Callers hold the tracker's
 * lock. */
#ifndef MLEAK_SITES_LOOPS_H
#define MLEAK_SITES_LOOPS_H

#include "capture/format.h"
#include "shim/base/map.h"

/* All zeros is an empty one. */
struct loop_table {
    struct vector loops;
    uint32_t count;
    struct map by_header, by_stack;
};

/* Notes that the stack which stack_begin has read is in its loops, and adds the flags to theirs. Returns the
 * innermost, or 0. */
mleak_ref loops_look(struct loop_table *table, uint32_t flags);

#endif
