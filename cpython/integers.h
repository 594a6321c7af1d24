#ifndef MLEAK_CPYTHON_INTEGERS_H
#define MLEAK_CPYTHON_INTEGERS_H

#include "cpython/object_layout.h"

enum { CPYTHON_DIGIT_BITS = 30, CPYTHON_INT_TAG_BITS = 3, CPYTHON_INT_NEGATIVE = 2 };

/* Returns false unless the object is an int of at most 60 bits. */
static inline bool cpython_read_integer(const struct cpython *python, uintptr_t object, int64_t *value)
{
    if (!cpython_is(python, object, CPYTHON_FLAG_INT))
        return false;
    size_t size = cpython_size_of(python, object);
    bool is_tagged = cpython_version(python) >= 312;
    bool is_negative = is_tagged ? (size & CPYTHON_INT_NEGATIVE) != 0 : (intptr_t)size < 0;
    size_t count = is_tagged ? size >> CPYTHON_INT_TAG_BITS : is_negative ? -size : size;
    uint32_t digits[2] = {0};
    if (count > 2)
        return false;
    if (count)
        cpython_read(&python->memory, cpython_body(python, object) + CPYTHON_INT_DIGITS, digits,
                     count * sizeof *digits);
    int64_t magnitude = (int64_t)digits[1] << CPYTHON_DIGIT_BITS | digits[0];
    *value = is_negative ? -magnitude : magnitude;
    return true;
}

#endif
