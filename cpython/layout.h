/* Where each version of CPython keeps what mleak reads. tests/cpython compares this with the real headers. */
#ifndef MLEAK_CPYTHON_LAYOUT_H
#define MLEAK_CPYTHON_LAYOUT_H

#include "cpython/memory.h"

/* The same in every supported version. The first four lie `longer_head` further on. */
enum {
    CPYTHON_OBJECT_TYPE = 8,
    CPYTHON_OBJECT_SIZE = 16, /* also a string's length */
    CPYTHON_BYTES_DATA = 32,
    CPYTHON_STRING_STATE = 32,
    CPYTHON_STRING_KIND_MASK = 0x1c,
    CPYTHON_STRING_COMPACT = 0x20,
    CPYTHON_STRING_ASCII = 0x40,
    CPYTHON_OWNED_BY_C = 3, /* from 3.12, a frame with this owner or a higher marks an entry from C */
    CPYTHON_CODE_COPIES_FIRST = 8
};

/* Offsets in bytes. */
struct cpython_layout {
    uint32_t version;     /* 312 for 3.12 */
    uint32_t longer_head; /* by how much a free-threaded build's objects begin later; otherwise 0 */
    struct {
        uint32_t frame; /* in 3.11 and 3.12, leads to a _PyCFrame first */
    } thread;
    struct {
        uint32_t frame, previous;
    } cframe;
    struct {
        uint32_t previous, code, instruction, owner;
        uint32_t is_entry;    /* 3.11 alone */
        uint32_t copy_number; /* which of the code's `copies` it runs */
    } frame;
    struct {
        uint32_t file, name, lines, first_line, instructions;
        uint32_t copies; /* of the bytecode, one for each thread; 0 but in free-threaded builds from 3.14 */
    } code;
    struct {
        uint32_t ascii_data, compact_data;
        uint32_t state_shift; /* in bits */
    } string;
    struct {
        uint32_t threads, modules; /* from 3.9 */
    } interpreter;
};

/* `runtime` is the address of _PyRuntime, which is read from 3.13 on. Returns false for an unknown version.
 */
bool cpython_layout_for(unsigned version, const struct cpython_memory *memory, uintptr_t runtime,
                        struct cpython_layout *layout);

#endif
