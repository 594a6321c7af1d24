/* A thread's previous native stack. Most stacks share all but a few frames with the one before, and checking
 * that their return addresses are still in place is far cheaper than unwinding them again. */
#ifndef MLEAK_STACK_LAST_WALK_H
#define MLEAK_STACK_LAST_WALK_H

#include "shim/stack/native.h"

enum { WALK_LENGTH = 1024 };

/* How a frame was reached. */
struct frame_link {
    uintptr_t pc, sp;
    const uintptr_t *slot; /* that held `pc`; NULL if it was worked out */
};

/* Filled from the end, so that the frames are in order, innermost first, from `start` on. */
struct walk {
    size_t start;
    struct frame_link links[WALK_LENGTH];
    struct native_frame frames[WALK_LENGTH];
};

/* The calling thread's, which it may share with others. NULL when out of memory. */
struct walk *last_walk_of_this_thread(void);

/* Whether the stack from this frame outwards is the last walk's from `*position`. Starts at `last->start`,
 * and moves on with each call for a frame that lies further out. */
bool last_walk_joins(const struct walk *last, size_t *position, uintptr_t pc, uintptr_t sp);

void last_walks_forget(bool inherited);

#endif
