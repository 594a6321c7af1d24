/* The offsets that only a walk over objects needs, from 3.9 on. They are apart from layout.h, which the shim
 * uses for every stack. tests/cpython compares them with the real headers. */
#ifndef MLEAK_CPYTHON_OBJECT_LAYOUT_H
#define MLEAK_CPYTHON_OBJECT_LAYOUT_H

#include "cpython/objects.h"

/* The same in every version. Offsets into objects count from cpython_body. */
enum {
    CPYTHON_WORD = sizeof(uintptr_t),
    CPYTHON_HEAD_SIZE = 16,

    CPYTHON_TYPE_NAME = 24,
    CPYTHON_TYPE_BASIC_SIZE = 32,
    CPYTHON_TYPE_ITEM_SIZE = 40,
    CPYTHON_TYPE_FLAGS = 168,
    CPYTHON_TYPE_WEAK_LIST_OFFSET = 208,
    CPYTHON_TYPE_MEMBERS = 240,
    CPYTHON_TYPE_BASE = 256,
    CPYTHON_TYPE_DICT = 264,
    CPYTHON_TYPE_DICT_OFFSET = 288,
    CPYTHON_TYPE_BASES = 336,
    CPYTHON_TYPE_MRO = 344,

    CPYTHON_LIST_ITEMS = 24,
    CPYTHON_LIST_CAPACITY = 32,
    CPYTHON_INT_DIGITS = 24,
    CPYTHON_DICT_USED = 16,
    CPYTHON_DICT_KEYS = 32,
    CPYTHON_DICT_VALUES = 40,
    CPYTHON_SET_USED = 24,
    CPYTHON_SET_MASK = 32,
    CPYTHON_SET_TABLE = 40,
    CPYTHON_SET_SMALL_TABLE = 64,

    CPYTHON_LOCAL_COUNT = 12, /* these two are in a free-threaded object's head */
    CPYTHON_SHARED_COUNT = 16,
    CPYTHON_THREAD_NEXT = 8,
    CPYTHON_THREAD_INTERPRETER = 16,
    CPYTHON_THREAD_DICT_TO_IDENT = 24,
    CPYTHON_OWNED_BY_FRAME_OBJECT = 2,
};

#define CPYTHON_FLAG_INLINE_VALUES (UINT64_C(1) << 2)   /* from 3.13 */
#define CPYTHON_FLAG_MANAGED_WEAKREF (UINT64_C(1) << 3) /* from 3.12 */
#define CPYTHON_FLAG_MANAGED_DICT (UINT64_C(1) << 4)    /* from 3.11 */
#define CPYTHON_FLAG_HEAP_TYPE (UINT64_C(1) << 9)
#define CPYTHON_FLAG_READY (UINT64_C(1) << 12)
#define CPYTHON_FLAG_COLLECTED (UINT64_C(1) << 14)
#define CPYTHON_FLAG_INT (UINT64_C(1) << 24)
#define CPYTHON_FLAG_TUPLE (UINT64_C(1) << 26)
#define CPYTHON_FLAG_STRING (UINT64_C(1) << 28)
#define CPYTHON_FLAG_DICT (UINT64_C(1) << 29)
#define CPYTHON_FLAG_TYPE (UINT64_C(1) << 31)

/* Offsets in bytes; 0 where a version has no such field. */
struct cpython_object_layout {
    uint16_t thread_dict, tuple_items;
    struct {
        uint16_t qualified_name, shared_keys;
    } heap_type;
    struct {
        uint16_t code, globals, defaults, keyword_defaults, closure;
    } function;
    struct {
        uint16_t argument_count, stack_size;
        uint16_t names[3]; /* the tuples that name a frame's slots, with the free variables last */
    } code;
    /* What frames.h calls a frame, which before 3.11 is the frame object. No longer head moves these. */
    struct {
        uint16_t globals, locals, top, slots;
        uint16_t function, object; /* from 3.11; the function is at 0 in that version */
        uint16_t generator;        /* before 3.11 */
        uint16_t is_executing;     /* 3.9 alone */
    } frame;
    struct {
        uint16_t frame; /* from 3.11 */
    } frame_object;
    struct {
        uint16_t name;
        uint16_t frame;   /* a pointer before 3.11, and from then on the frame itself */
        uint16_t state;   /* from 3.11 */
        int8_t executing; /* any lower state is created or suspended */
    } generator;
};

/* All zeros for a version before 3.9. */
const struct cpython_object_layout *cpython_object_layout(const struct cpython *python);

CPYTHON_INLINE unsigned cpython_version(const struct cpython *python)
{
    return python->build->layout.version;
}

/* Where the object would begin if its head had the usual size. */
CPYTHON_INLINE uintptr_t cpython_body(const struct cpython *python, uintptr_t object)
{
    return object + python->build->layout.longer_head;
}

CPYTHON_INLINE uintptr_t cpython_word_at(const struct cpython *python, uintptr_t address)
{
    return CPYTHON_READ(uintptr_t, &python->memory, address);
}

CPYTHON_INLINE uintptr_t cpython_word_of(const struct cpython *python, uintptr_t object, size_t offset)
{
    return cpython_word_at(python, cpython_body(python, object) + offset);
}

/* Whether the object's type has that flag. */
CPYTHON_INLINE bool cpython_is(const struct cpython *python, uintptr_t object, uint64_t flag)
{
    uintptr_t type = object ? cpython_type_of(python, object) : 0;
    return type && (cpython_word_of(python, type, CPYTHON_TYPE_FLAGS) & flag);
}

#endif
