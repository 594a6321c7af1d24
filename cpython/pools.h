/* How CPython lays out its pools of small objects, which is the same in every version. */
#ifndef MLEAK_CPYTHON_POOLS_H
#define MLEAK_CPYTHON_POOLS_H

#include <stdint.h>

enum { POOLS_IN_ARENA = 64, LARGEST_POOLED = 512 };

struct pool_header {
    uint32_t in_use, padding;
    uintptr_t first_free, next, previous;
    uint32_t arena_index, size_index, next_offset, max_next_offset;
};

#endif
