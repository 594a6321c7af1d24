/* An interpreter, in this process or another, and the parts that all its objects have. */
#ifndef MLEAK_CPYTHON_OBJECTS_H
#define MLEAK_CPYTHON_OBJECTS_H

#include "cpython/layout.h"

struct cpython_build {
    struct cpython_layout layout;
    uintptr_t code_type; /* the address of PyCode_Type */
};

struct cpython {
    struct cpython_memory memory;
    const struct cpython_build *build;
};

#define CPYTHON_FIELD(type, python, object, field) \
    CPYTHON_READ(type, &(python)->memory, (object) + (python)->build->layout.field)

/* 3.14 keeps a tag in the low bits of some references. */
#define CPYTHON_POINTER(python, object, field) \
    (CPYTHON_FIELD(uintptr_t, python, object, field) & ~(uintptr_t)7)

CPYTHON_INLINE uintptr_t cpython_type_of(const struct cpython *python, uintptr_t object)
{
    return CPYTHON_POINTER(python, object + CPYTHON_OBJECT_TYPE, longer_head);
}

/* The number of items, bytes or letters. */
CPYTHON_INLINE size_t cpython_size_of(const struct cpython *python, uintptr_t object)
{
    return CPYTHON_FIELD(size_t, python, object + CPYTHON_OBJECT_SIZE, longer_head);
}

CPYTHON_INLINE bool cpython_is_code(const struct cpython *python, uintptr_t object)
{
    return cpython_type_of(python, object) == python->build->code_type;
}

CPYTHON_INLINE uintptr_t cpython_bytes_data(const struct cpython *python, uintptr_t bytes)
{
    return bytes + CPYTHON_BYTES_DATA + python->build->layout.longer_head;
}

#endif
