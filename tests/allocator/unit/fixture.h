/* A fresh heap for each test, and shorthands that insist on success. */
#ifndef MLEAK_TESTS_ALLOCATOR_FIXTURE_H
#define MLEAK_TESTS_ALLOCATOR_FIXTURE_H

#include "tests/cuda/driver/api.h"
#include "tests/cuda/driver/control.h"
#include "tests/unit.h"

#include <mleak/alloc.h>
#include <string.h>

#define MIB ((size_t)1 << 20)
#define CAPACITY (256 * MIB)

#define OK(call) assert_int_equal((call), 0)
#define FAILS(call, status, words)                      \
    do {                                                \
        assert_int_equal((call), MLEAK_ALLOC_##status); \
        if (!strstr(mleak_alloc_error(), (words)))      \
            fail_msg("%s", mleak_alloc_error());        \
    } while (0)

static mleak_heap *heap;
static CUstream first, second;

static inline char *take(size_t size, void *stream)
{
    void *block;
    if (mleak_alloc_allocate(heap, size, stream, &block))
        fail_msg("%s", mleak_alloc_error());
    return block;
}

static inline void give(void *block)
{
    OK(mleak_alloc_free(heap, block));
}

static inline mleak_alloc_status try_to_take(size_t size, void *stream)
{
    void *block;
    mleak_alloc_status status = mleak_alloc_allocate(heap, size, stream, &block);
    assert_true(!status != !block);
    return status;
}

static inline struct mleak_alloc_stats stats(void)
{
    struct mleak_alloc_stats now;
    OK(mleak_alloc_get_stats(heap, &now, sizeof now));
    return now;
}

static inline int start_on_host(__attribute__((unused)) void **state)
{
    return (int)mleak_alloc_create(MLEAK_ALLOC_HOST, 0, &heap);
}

static inline int start_on_gpu(__attribute__((unused)) void **state)
{
    CUcontext context;
    test_driver_set_capacity(0, CAPACITY);
    return cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
           cuStreamCreate(&first, 1) || cuStreamCreate(&second, 1) || mleak_alloc_create(0, 0, &heap);
}

static inline int finish(__attribute__((unused)) void **state)
{
    mleak_alloc_destroy(heap);
    return test_driver_used(0) || test_driver_misuses();
}

#define ON_HOST(test) cmocka_unit_test_setup_teardown(test, start_on_host, finish)
#define ON_GPU(test) cmocka_unit_test_setup_teardown(test, start_on_gpu, finish)

#endif
