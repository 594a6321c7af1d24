/* Measures the processor time that the shim's own work takes. */
#ifndef MLEAK_BASE_STOPWATCH_H
#define MLEAK_BASE_STOPWATCH_H

#include "common/system.h"
#include "shim/base/thread.h"

struct stopwatch {
    uint64_t cpu, wall;
};

static inline struct stopwatch stopwatch_start(void)
{
    return (struct stopwatch){time_ns(CLOCK_THREAD_CPUTIME_ID), time_ns(CLOCK_MONOTONIC)};
}

/* gVisor counts processor time in ticks of 10 ms, one of which would use up a budget. */
static inline uint64_t stopwatch_ns(struct stopwatch start)
{
    struct stopwatch now = stopwatch_start();
    return MIN(now.cpu - start.cpu, now.wall - start.wall);
}

#endif
