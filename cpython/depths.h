/* Goes through bytecode in order, and keeps track of how deep the value stack is. */
#ifndef MLEAK_CPYTHON_DEPTHS_H
#define MLEAK_CPYTHON_DEPTHS_H

#include "cpython/instructions.h"

enum { CPYTHON_MOST_JUMPS_AHEAD = 32 };

/* It begins as zeros. */
struct cpython_depths {
    struct cpython_instruction instruction;
    int32_t depth; /* before the instruction; -1 in dead code, or if too many jumps were open */
    uint32_t jump_count;
    int32_t targets[CPYTHON_MOST_JUMPS_AHEAD];
    int16_t depths[CPYTHON_MOST_JUMPS_AHEAD];
};

/* Moves to the next instruction. Returns false as cpython_decode does. */
bool cpython_step(const struct cpython_bytecode *bytecode, struct cpython_depths *walk);

#endif
