#ifndef MLEAK_CPYTHON_STRINGS_H
#define MLEAK_CPYTHON_STRINGS_H

#include "cpython/objects.h"

CPYTHON_INLINE uint32_t cpython_string_state(const struct cpython *python, uintptr_t string)
{
    return CPYTHON_FIELD(uint32_t, python, string + CPYTHON_STRING_STATE, longer_head) >>
           python->build->layout.string.state_shift;
}

/* Where its letters are. 0 for an instance of a subclass of str, which keeps them elsewhere. */
CPYTHON_INLINE uintptr_t cpython_string_data(const struct cpython *python, uintptr_t string)
{
    const struct cpython_layout *layout = &python->build->layout;
    uint32_t state = cpython_string_state(python, string);
    if (!(state & CPYTHON_STRING_COMPACT))
        return 0;
    return string + (state & CPYTHON_STRING_ASCII ? layout->string.ascii_data : layout->string.compact_data);
}

/* Stores as much of the string as fits in `size` bytes, at least 2, as UTF-8 with a NUL, or "?" if it cannot
 * be read. Returns `text`. */
const char *cpython_read_string(const struct cpython *python, uintptr_t string, char *text, size_t size);

/* The same for a string that ends with a NUL, but "" if it cannot be read. */
const char *cpython_read_c_string(const struct cpython *python, uintptr_t address, char *text, size_t size);

#endif
