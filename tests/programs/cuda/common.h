/* For programs that run on the test driver. */
#ifndef MLEAK_TESTS_CUDA_COMMON_H
#define MLEAK_TESTS_CUDA_COMMON_H

#include "tests/cuda/driver/api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)
#define NAMED __attribute__((noinline, used))

#define CHECK(call)                                                 \
    do {                                                            \
        unsigned result = (call);                                   \
        if (result) {                                               \
            fprintf(stderr, "line %d gave %u\n", __LINE__, result); \
            exit(1);                                                \
        }                                                           \
    } while (0)

static inline bool is(const char *argument, const char *word)
{
    return argument && strcmp(argument, word) == 0;
}

static inline CUmemAllocationProp on_device(int device)
{
    return (CUmemAllocationProp){ALLOCATION_PINNED, .location = {LOCATION_DEVICE, device}};
}

#endif
