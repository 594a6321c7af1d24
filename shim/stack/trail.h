/* A thread's previous native stack. Most stacks share all but a few frames with the one before, and checking
 * that their return addresses are still in place is far cheaper than unwinding them again. */
#ifndef MLEAK_STACK_TRAIL_H
#define MLEAK_STACK_TRAIL_H

#include "shim/stack/native.h"

enum { TRAIL_LENGTH = 1024 };

/* How a frame was reached. */
struct footprint {
    uintptr_t pc, sp;
    const uintptr_t *slot; /* that held `pc`; NULL if it was worked out */
};

/* Filled from the end, so that the frames are in order, innermost first, from `start` on. */
struct trail {
    size_t start;
    struct footprint footprints[TRAIL_LENGTH];
    struct native_frame frames[TRAIL_LENGTH];
};

/* The calling thread's, which it may share with others. NULL when out of memory. */
struct trail *trail_of_this_thread(void);

/* Whether the stack from this frame outwards is the trail's from `*position`. Starts at `trail->start`, and
 * moves on with each call for a frame that lies further out. */
bool trail_joins(const struct trail *trail, size_t *position, uintptr_t pc, uintptr_t sp);

void trails_forget(bool inherited);

#endif
