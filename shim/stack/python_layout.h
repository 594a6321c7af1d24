/* Where CPython keeps what a stack needs. tests/programs/python_layout_check.c compares this with real
 * headers.
 */
#ifndef MLEAK_STACK_PYTHON_LAYOUT_H
#define MLEAK_STACK_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

/* The same in every supported version. The first four lie `longer_head` further on. */
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_SIZE = 16, /* also a string's length */
    PYTHON_BYTES_DATA = 32,
    PYTHON_STRING_STATE = 32,
    PYTHON_STRING_KIND_MASK = 0x1c,
    PYTHON_STRING_COMPACT = 0x20,
    PYTHON_STRING_ASCII = 0x40,
    PYTHON_OWNED_BY_C = 3, /* from 3.12, a frame with this owner or a higher marks an entry from C */
    PYTHON_CODE_COPIES_FIRST = 8,
    PYTHON_311_IS_ENTRY = 68,
    PYTHON_311_CFRAME_PREVIOUS = 16
};

struct python_layout {
    uint32_t version;      /* 312 for 3.12 */
    uint32_t thread_frame; /* in 3.11 and 3.12, leads to a _PyCFrame first */
    uint32_t frame_previous, frame_code, frame_instruction, frame_owner;
    uint32_t code_file, code_name, code_lines, code_first_line, code_instructions;
    uint32_t cframe_frame;
    uint32_t ascii_data, compact_data;
    /* The rest is 0 but in free-threaded builds. From 3.14, each of their threads has a copy of the bytecode.
     */
    uint32_t frame_copy_number, code_copies;
    uint32_t string_state_shift, longer_head;
};

/* `runtime` is _PyRuntime, which describes the layout from 3.13. Returns false for an unknown version. */
bool python_layout_for(unsigned version, const void *runtime, struct python_layout *layout);

#endif
