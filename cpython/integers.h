#ifndef MLEAK_CPYTHON_INTEGERS_H
#define MLEAK_CPYTHON_INTEGERS_H

#include "cpython/object_layout.h"

enum { CPYTHON_DIGIT_BITS = 30, CPYTHON_INT_TAG_BITS = 3, CPYTHON_INT_NEGATIVE = 2 };

static inline bool cpython_is_negative(const struct cpython *python, size_t size)
{
    return cpython_version(python) >= 312 ? (size & CPYTHON_INT_NEGATIVE) != 0 : (intptr_t)size < 0;
}

static inline size_t cpython_count_digits(const struct cpython *python, size_t size)
{
    if (cpython_version(python) >= 312)
        return size >> CPYTHON_INT_TAG_BITS;
    return cpython_is_negative(python, size) ? -size : size;
}

/* From an int's size field and its first two digits, whether it has them or not. */
static inline bool cpython_decode_integer(const struct cpython *python, size_t size, const uint32_t digits[2],
                                          int64_t *value)
{
    size_t count = cpython_count_digits(python, size);
    if (count > 2)
        return false;
    int64_t magnitude = (int64_t)(count > 1 ? digits[1] : 0) << CPYTHON_DIGIT_BITS | (count ? digits[0] : 0);
    *value = cpython_is_negative(python, size) ? -magnitude : magnitude;
    return true;
}

/* Returns false unless the object is an int of at most 60 bits. */
static inline bool cpython_read_integer(const struct cpython *python, uintptr_t object, int64_t *value)
{
    if (!cpython_is(python, object, CPYTHON_FLAG_INT))
        return false;
    size_t size = cpython_size_of(python, object), count = cpython_count_digits(python, size);
    uint32_t digits[2] = {0};
    if (count && count <= 2)
        cpython_read(&python->memory, cpython_body(python, object) + CPYTHON_INT_DIGITS, digits,
                     count * sizeof *digits);
    return cpython_decode_integer(python, size, digits, value);
}

#endif
