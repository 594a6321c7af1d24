/* The way in for every hook.
 *
 * One lock covers all of the shim's state, the capture included. Its holder never calls malloc, takes the
 * loader's lock or the GIL, or waits for anything else of the program's, so it comes last in any order. */
#ifndef MLEAK_TRACKER_GATE_H
#define MLEAK_TRACKER_GATE_H

#include <stdbool.h>

/* Makes the lock free, and the recording this process's. */
bool gate_start(void);

/* Takes the lock and saves errno. Returns false, with nothing to undo, if this call is not to be recorded. */
bool tracker_enter(void);

/* The same for what a vfork child does not share with its parent, such as descriptors. */
bool tracker_enter_own_process(void);

void tracker_leave(void);

/* Without the readings that are due, which a vfork child must not take for its parent. */
void tracker_leave_quietly(void);

/* For hooks at which it is safe to call the allocator, which keeps statistics that we want. */
void tracker_leave_heap(void);

/* Whether the recording is this process's, and not one that it inherited or shares through vfork. */
bool tracker_is_own_process(void);

/* Whether this is a vfork child, which records into its parent's capture. Only while recording. */
bool tracker_is_borrowed(void);

/* Called when Python has made its first thread state, after which it no longer replaces its allocators. */
void tracker_on_python_ready(void (*callback)(void));

/* Called in a child that was made without the fork handlers, when it first reaches a hook. */
void tracker_on_bare_fork(void (*callback)(void));

#endif
