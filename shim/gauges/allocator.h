/* The allocator beneath our hooks: which it is, and what it says of itself. */
#ifndef MLEAK_GAUGES_ALLOCATOR_H
#define MLEAK_GAUGES_ALLOCATOR_H

#include "capture/format.h"

#include <stdbool.h>

struct heap_statistics {
    bool known;
    uint64_t used, retained;
    uint64_t cost_ns;
};

/* Takes the loader's lock. */
void allocator_identify(void);

enum mleak_allocator allocator_kind(void);

/* The address of its malloc. */
uintptr_t allocator_code(void);

/* Whether the code at this address is the allocator's. What it maps is the heap, which is counted already. */
bool allocator_contains(const void *code);

/* Takes the allocator's locks: call it from a heap hook, without the tracker's lock. */
struct heap_statistics heap_statistics(void);

/* The word with which glibc marks a chunk in a thread's cache, or 0. */
uintptr_t allocator_cache_mark(void);

#endif
