/* The calling thread's Python frames, read straight from the interpreter's memory. Only this thread changes
 * them, so the GIL is not needed. Callers hold the tracker's lock. */
#ifndef MLEAK_STACK_PYTHON_FRAMES_H
#define MLEAK_STACK_PYTHON_FRAMES_H

#include "capture/format.h"

#include <stdbool.h>

enum python_frame_kind {
    LIBRARY_FUNCTION,
    LIBRARY_MODULE, /* or runpy, which stands beneath the module of `python -m` */
    IMPORT_MACHINERY,
    USER_FUNCTION,
    USER_MODULE
};

struct python_frame {
    uintptr_t address, code;
    long offset;
    uint64_t code_key;
    mleak_ref record; /* 0 unless it has one already */
    enum python_frame_kind kind;
    /* An address in the native frame that runs this one. 0 before 3.11, when each has an evaluator to itself.
     */
    uintptr_t anchor;
};

/* Innermost first. Returns how many were stored. If `*skips_imports`, it leaves out all between the innermost
 * import and the outermost frame, and clears the flag if there was no import. */
size_t python_walk(struct python_frame *frames, size_t capacity, bool *skips_imports);

mleak_ref python_frame_record(const struct python_frame *frame);

/* A number that differs with the instruction of each of the `depth` innermost frames, or 0. */
uint64_t python_position(int depth);

/* Whether an import is among this thread's innermost frames. It takes a fraction of a walk's time. */
bool python_is_importing(void);

/* Before the search for lost blocks, which would take remembered addresses for pointers. */
void python_frames_drop_addresses(void);

/* After fork. */
void python_frames_forget(void);

#endif
