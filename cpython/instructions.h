/* Decodes a code object's live bytecode and its exception table. Offsets are in bytes. */
#ifndef MLEAK_CPYTHON_INSTRUCTIONS_H
#define MLEAK_CPYTHON_INSTRUCTIONS_H

#include "cpython/object_layout.h"
#include "cpython/opcodes.h"

enum { CPYTHON_CODE_UNIT = 2 };

struct cpython_bytecode {
    const struct cpython *python;
    uintptr_t code, instructions, handlers;
    int32_t size, handlers_size;
};

/* It includes its EXTENDED_ARG prefixes and its inline caches. */
struct cpython_instruction {
    int32_t start, end;
    int32_t target; /* -1 unless it can jump */
    uint32_t argument;
    int16_t effect, jump_effect; /* on the depth of the value stack */
    uint8_t kind;
};

/* A row of the exception table, from 3.11. */
struct cpython_handler {
    int32_t start, end, target;
    int32_t depth;    /* of the value stack at `target` */
    int32_t next_row; /* 0 to begin with */
};

struct cpython_bytecode cpython_open_bytecode(const struct cpython *python, uintptr_t code);

/* Returns false, with the kind CPYTHON_OP_HIDDEN, if there is no instruction or its length is unknown. */
bool cpython_decode(const struct cpython_bytecode *bytecode, int32_t start,
                    struct cpython_instruction *instruction);

bool cpython_next_handler(const struct cpython_bytecode *bytecode, struct cpython_handler *handler);

/* The string that a CPYTHON_OP_ATTRIBUTE names, or 0. */
uintptr_t cpython_attribute_name(const struct cpython_bytecode *bytecode,
                                 const struct cpython_instruction *instruction);

/* Where a tuple's items are, also before 3.9. */
static inline uintptr_t cpython_tuple_items(const struct cpython *python, uintptr_t tuple)
{
    enum { BEFORE_309 = 24 };
    size_t offset = cpython_object_layout(python)->tuple_items;
    return cpython_body(python, tuple) + (offset ? offset : BEFORE_309);
}

#endif
