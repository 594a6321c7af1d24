/* What a code object's instructions say about the one that a frame has come to. Offsets are those of
 * cpython_frame_offset. It allocates nothing, and needs little stack. */
#ifndef MLEAK_CPYTHON_BYTECODE_H
#define MLEAK_CPYTHON_BYTECODE_H

#include "cpython/objects.h"

/* A `for`, `async for` or `while` statement, or a comprehension. */
struct cpython_loop {
    int32_t start;    /* the same wherever in the loop a frame is, and on the line of its header */
    int16_t iterator; /* how many of the frame's iterators lie beneath its own; -1 for a `while` */
    int16_t variable; /* the slot of the first variable that it assigns to; -1 if that is no local */
    int16_t slot;     /* of its iterator, from the bottom of the value stack; -1 if none is known */
};

/* The loops around `offset`, outermost first, or the outermost `capacity` of them. Returns how many. It reads
 * the whole of the bytecode, so callers keep the answer. There are none while a tracer (from 3.12) or the JIT
 * has replaced some of the code's opcodes. */
size_t cpython_loops_at(const struct cpython *python, uintptr_t code, long offset, struct cpython_loop *loops,
                        size_t capacity);

/* Whether what is freed at this instruction is let go of on purpose: by an assignment, a `del`, or a method
 * such as `clear`, `pop` or `close`. It is not if a function has returned, or an exception has been handled.
 * It reads the bytecode up to `offset`, so callers keep this answer too. */
bool cpython_drops_at(const struct cpython *python, uintptr_t code, long offset);

#endif
