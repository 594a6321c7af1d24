/* A thread's Python frames. The thread must stand still while they are read. */
#ifndef MLEAK_CPYTHON_FRAMES_H
#define MLEAK_CPYTHON_FRAMES_H

#include "cpython/objects.h"

/* A place in a thread's chain of frames. Past the outermost, `frame` is 0. */
struct cpython_cursor {
    uintptr_t frame, cframe;
};

/* `state` is the address of a PyThreadState, or 0. */
CPYTHON_INLINE struct cpython_cursor cpython_innermost_frame(const struct cpython *python, uintptr_t state)
{
    unsigned version = python->build->layout.version;
    uintptr_t first = state ? CPYTHON_POINTER(python, state, thread.frame) : 0;
    bool indirect = first && (version == 311 || version == 312);
    return (struct cpython_cursor){indirect ? CPYTHON_POINTER(python, first, cframe.frame) : first, first};
}

/* From 3.12, such a frame runs no code, and marks where C called the interpreter. */
CPYTHON_INLINE bool cpython_is_entry_mark(const struct cpython *python, uintptr_t frame)
{
    return python->build->layout.version >= 312 &&
           CPYTHON_FIELD(char, python, frame, frame.owner) >= CPYTHON_OWNED_BY_C;
}

/* Moves to the caller. If C had called the frame that it leaves, returns an address in that native frame.
 * Otherwise returns 0, as it always does before 3.11, when each frame has a native one to itself. */
CPYTHON_INLINE uintptr_t cpython_next_frame(const struct cpython *python, struct cpython_cursor *cursor)
{
    uintptr_t native = cpython_is_entry_mark(python, cursor->frame) ? cursor->frame : 0;
    if (python->build->layout.version == 311 && CPYTHON_FIELD(char, python, cursor->frame, frame.is_entry) &&
        cursor->cframe) {
        native = cursor->cframe;
        cursor->cframe = CPYTHON_POINTER(python, cursor->cframe, cframe.previous);
    }
    cursor->frame = CPYTHON_POINTER(python, cursor->frame, frame.previous);
    return native;
}

/* May be 0, or an object that is no code; see cpython_is_code. */
CPYTHON_INLINE uintptr_t cpython_frame_code(const struct cpython *python, uintptr_t frame)
{
    return CPYTHON_POINTER(python, frame, frame.code);
}

CPYTHON_INLINE uintptr_t cpython_frame_bytecode(const struct cpython *python, uintptr_t frame, uintptr_t code)
{
    const struct cpython_layout *layout = &python->build->layout;
    uint32_t copy = layout->code.copies ? CPYTHON_FIELD(uint32_t, python, frame, frame.copy_number) : 0;
    if (__builtin_expect(!copy, 1) || !cpython_is_code(python, code))
        return code + layout->code.instructions;
    uintptr_t copies = CPYTHON_POINTER(python, code, code.copies) + CPYTHON_CODE_COPIES_FIRST;
    return CPYTHON_READ(uintptr_t, &python->memory, copies + copy * sizeof copies);
}

/* How many bytes into its code the frame has come. */
CPYTHON_INLINE long cpython_frame_offset(const struct cpython *python, uintptr_t frame, uintptr_t code)
{
    unsigned version = python->build->layout.version;
    if (version >= 311)
        return (long)(CPYTHON_FIELD(uintptr_t, python, frame, frame.instruction) -
                      cpython_frame_bytecode(python, frame, code));
    return CPYTHON_FIELD(int, python, frame, frame.instruction) * (version == 310 ? 2L : 1L);
}

#endif
