/* How far a running loop has come, by its own count. */
#ifndef MLEAK_CPYTHON_COUNTERS_H
#define MLEAK_CPYTHON_COUNTERS_H

#include "cpython/bytecode.h"

struct cpython_count {
    uintptr_t iterator; /* another one means that the loop has begun again */
    int64_t position;   /* goes up by one with each turn, from any start */
};

/* The frame and its code are read through `python`. What its slots point to may have been freed, and is read
 * through `wary`. Returns false if the loop keeps no count that is known here. */
bool cpython_read_counter(const struct cpython *python, const struct cpython *wary, uintptr_t frame,
                          const struct cpython_loop *loop, struct cpython_count *count);

#endif
