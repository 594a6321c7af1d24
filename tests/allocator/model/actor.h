/* One thread's random use of a heap. */
#ifndef MLEAK_TESTS_MODEL_ACTOR_H
#define MLEAK_TESTS_MODEL_ACTOR_H

#include "tests/allocator/model/claims.h"

#include <mleak/alloc.h>

enum { SLOTS = 256, POOLS = 2 };

struct actor {
    const struct gpu *gpu;
    mleak_heap *heap;
    uint64_t random, operations;
    struct graphs *unused_graphs; /* one for each operation at most */

    CUstream capture_stream;
    struct claim *blocks[SLOTS];
    int stream_of[SLOTS];
    struct actor_pool {
        struct graphs *graphs;
        unsigned count;
    } pools[POOLS], *capturing;
};

/* Leaves no block or graph behind. */
void *act(void *actor);

#endif
