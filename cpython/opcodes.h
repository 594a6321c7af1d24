/* What each version's opcodes do, as far as mleak cares. A specialised or instrumented one counts as its
 * original. scripts/opcode_tables.py makes the tables. */
#ifndef MLEAK_CPYTHON_OPCODES_H
#define MLEAK_CPYTHON_OPCODES_H

#include <stdint.h>

enum cpython_opcode_kind {
    CPYTHON_OP_HIDDEN, /* unknown, or put in place of the real one by a tracer or the JIT */
    CPYTHON_OP_PREFIX, /* EXTENDED_ARG */
    CPYTHON_OP_FOR,
    CPYTHON_OP_ASYNC_FOR,
    CPYTHON_OP_SEND,
    CPYTHON_OP_JUMP, /* this and the next two never go on to the next instruction */
    CPYTHON_OP_EXIT,
    CPYTHON_OP_RERAISE,
    CPYTHON_OP_END_HANDLER,
    CPYTHON_OP_STORE_LOCAL,
    CPYTHON_OP_STORE_PAIR, /* fused with the next; its own slot is in the argument's upper four bits */
    CPYTHON_OP_STORE,
    CPYTHON_OP_DELETE,
    CPYTHON_OP_UNPACK,
    CPYTHON_OP_CONSTANT,
    CPYTHON_OP_ATTRIBUTE,
    CPYTHON_OP_PRECALL,
    CPYTHON_OP_CALL,
    CPYTHON_OP_POP,
    CPYTHON_OP_OTHER,
};

enum { CPYTHON_JUMPS_NOWHERE, CPYTHON_JUMPS_FORWARD, CPYTHON_JUMPS_BACKWARD, CPYTHON_JUMPS_ABSOLUTE };
enum { CPYTHON_MASK_BYTE_SUM = 255 };

struct cpython_opcode {
    uint8_t kind, jumps, caches;
    /* The stack grows by `effect`, plus `scale` times the argument. With a `mask`, the number of those bits
     * that are set, or the sum of its bytes, stands for the argument. */
    int8_t effect, scale;
    uint8_t mask;
    int8_t jump_effect;
};

const struct cpython_opcode *cpython_opcode(unsigned version, uint8_t number);

#endif
