#include "cpython/instructions.h"

enum {
    BYTES_BEFORE_308 = 40,
    NAMES_BEFORE_308 = 56,
    BYTES_BEFORE_311 = 48,
    NAMES_BEFORE_311 = 64,
    NAMES = 32,
    EXCEPTION_TABLE = 40,
    LONGEST = 1 << 28,
};

static int32_t size_in_bytes(const struct cpython *python, uintptr_t object, size_t width)
{
    size_t count = object ? cpython_size_of(python, object) : 0;
    return count < LONGEST ? (int32_t)(count * width) : 0;
}

struct cpython_bytecode cpython_open_bytecode(const struct cpython *python, uintptr_t code)
{
    struct cpython_bytecode bytecode = {.python = python, .code = code};
    unsigned version = cpython_version(python);
    if (version < 311) {
        uintptr_t bytes = cpython_word_of(python, code, version < 308 ? BYTES_BEFORE_308 : BYTES_BEFORE_311);
        bytecode.instructions = cpython_bytes_data(python, bytes);
        bytecode.size = size_in_bytes(python, bytes, 1);
        return bytecode;
    }
    uintptr_t table = cpython_word_of(python, code, EXCEPTION_TABLE);
    bytecode.instructions = code + python->build->layout.code.instructions;
    bytecode.size = size_in_bytes(python, code, CPYTHON_CODE_UNIT);
    bytecode.handlers = cpython_bytes_data(python, table);
    bytecode.handlers_size = size_in_bytes(python, table, 1);
    return bytecode;
}

static int16_t stack_effect(const struct cpython_opcode *opcode, uint32_t argument)
{
    if (opcode->mask == CPYTHON_MASK_BYTE_SUM)
        argument = argument % 256 + argument / 256;
    else if (opcode->mask)
        argument = (uint32_t)__builtin_popcount(argument & opcode->mask);
    return (int16_t)(opcode->effect + opcode->scale * (int64_t)argument);
}

static int32_t jump_target(const struct cpython_bytecode *bytecode, unsigned jumps, uint32_t argument,
                           int32_t end)
{
    if (jumps == CPYTHON_JUMPS_NOWHERE)
        return -1;
    int64_t distance = (int64_t)argument * (cpython_version(bytecode->python) >= 310 ? CPYTHON_CODE_UNIT : 1);
    int64_t target = jumps == CPYTHON_JUMPS_ABSOLUTE  ? distance
                     : jumps == CPYTHON_JUMPS_FORWARD ? end + distance
                                                      : end - distance;
    return target >= 0 && target <= bytecode->size ? (int32_t)target : -1;
}

bool cpython_decode(const struct cpython_bytecode *bytecode, int32_t start,
                    struct cpython_instruction *instruction)
{
    uint32_t argument = 0;
    for (int32_t at = start; at >= 0 && at + CPYTHON_CODE_UNIT <= bytecode->size; at += CPYTHON_CODE_UNIT) {
        uint8_t unit[CPYTHON_CODE_UNIT];
        cpython_read(&bytecode->python->memory, bytecode->instructions + (size_t)at, unit, sizeof unit);
        const struct cpython_opcode *opcode = cpython_opcode(cpython_version(bytecode->python), unit[0]);
        argument = argument << 8 | unit[1];
        if (opcode->kind == CPYTHON_OP_HIDDEN)
            break;
        if (opcode->kind == CPYTHON_OP_PREFIX)
            continue;
        int32_t end = at + (1 + opcode->caches) * CPYTHON_CODE_UNIT;
        *instruction =
            (struct cpython_instruction){.start = start,
                                         .end = end,
                                         .target = jump_target(bytecode, opcode->jumps, argument, end),
                                         .argument = argument,
                                         .effect = stack_effect(opcode, argument),
                                         .jump_effect = opcode->jump_effect,
                                         .kind = opcode->kind};
        return true;
    }
    *instruction = (struct cpython_instruction){.start = start, .end = start, .target = -1};
    return false;
}

static int32_t next_number(const struct cpython_bytecode *bytecode, int32_t *at)
{
    enum { MORE = 64 };
    uint32_t value = 0;
    for (uint8_t byte = MORE; (byte & MORE) && *at < bytecode->handlers_size; ++*at) {
        byte = CPYTHON_READ(uint8_t, &bytecode->python->memory, bytecode->handlers + (size_t)*at);
        value = value * MORE + byte % MORE;
    }
    return (int32_t)(value % LONGEST);
}

bool cpython_next_handler(const struct cpython_bytecode *bytecode, struct cpython_handler *handler)
{
    if (handler->next_row >= bytecode->handlers_size)
        return false;
    handler->start = next_number(bytecode, &handler->next_row) * CPYTHON_CODE_UNIT;
    handler->end = handler->start + next_number(bytecode, &handler->next_row) * CPYTHON_CODE_UNIT;
    handler->target = next_number(bytecode, &handler->next_row) * CPYTHON_CODE_UNIT;
    /* The lowest bit says whether the offset of the instruction is pushed beneath the exception. */
    int32_t depth = next_number(bytecode, &handler->next_row);
    handler->depth = depth / 2 + depth % 2 + 1;
    return true;
}

uintptr_t cpython_attribute_name(const struct cpython_bytecode *bytecode,
                                 const struct cpython_instruction *instruction)
{
    const struct cpython *python = bytecode->python;
    unsigned version = cpython_version(python);
    size_t offset = version < 308 ? NAMES_BEFORE_308 : version < 311 ? NAMES_BEFORE_311 : NAMES;
    uintptr_t names = cpython_word_of(python, bytecode->code, offset);
    size_t index = version >= 312 ? instruction->argument >> 1 : instruction->argument;
    if (!names || index >= cpython_size_of(python, names))
        return 0;
    return cpython_word_at(python, cpython_tuple_items(python, names) + index * CPYTHON_WORD);
}
