#include "tests/allocator/unit/fixture.h"

static void check_that_the_heap_is_sound(char *live, size_t size)
{
    assert_int_equal(stats().live, size);
    char *other = take(size, NULL);
    assert_true(other >= live + size || other + size <= live);
    give(other);
    give(live);
    OK(mleak_alloc_trim(heap));
    assert_int_equal(stats().reserved, 0);
}

TEST(a_double_free_is_named)
{
    char *lower = take(1000, NULL), *freed = take(1000, NULL), *live = take(1000, NULL);
    give(freed);
    FAILS(mleak_alloc_free(heap, freed), DOUBLE_FREE, "double free: 0x");
    give(lower);
    FAILS(mleak_alloc_free(heap, freed), DOUBLE_FREE, "has been freed already");
    FAILS(mleak_alloc_record_stream(heap, freed, first), USE_AFTER_FREE, "use after free");
    FAILS(mleak_alloc_size(heap, freed, &(size_t){0}), USE_AFTER_FREE, "use after free");
    check_that_the_heap_is_sound(live, 1000);
}

TEST(a_foreign_or_interior_pointer_is_named)
{
    char *live = take(5 * MIB, NULL), local;
    FAILS(mleak_alloc_free(heap, &local), FOREIGN_POINTER, "foreign pointer: 0x");
    FAILS(mleak_alloc_free(heap, live + 4096), INTERIOR_POINTER, "4096 bytes into the block of 5242880");
    FAILS(mleak_alloc_free(heap, live + 5 * MIB + 1), INTERIOR_POINTER, "inside freed memory");
    mleak_heap *other;
    OK(mleak_alloc_create(MLEAK_ALLOC_HOST, 0, &other));
    FAILS(mleak_alloc_free(other, live), FOREIGN_POINTER, "not in this heap");
    mleak_alloc_destroy(other);
    check_that_the_heap_is_sound(live, 5 * MIB);
}

TEST(a_size_that_overflows_is_named)
{
    char *live = take(1, NULL);
    FAILS(try_to_take(SIZE_MAX, NULL), SIZE_OVERFLOW, "(-1 if signed)");
    FAILS(try_to_take(SIZE_MAX - 511, NULL), SIZE_OVERFLOW, "size overflow");
    FAILS(try_to_take((size_t)1 << 63, NULL), SIZE_OVERFLOW, "size overflow");
    FAILS(try_to_take((size_t)1 << 47, NULL), OUT_OF_MEMORY, "128.00 TiB was asked for");
    check_that_the_heap_is_sound(live, 1);
}

TEST(nothing_is_a_size_and_null_is_a_block)
{
    char *one = take(0, NULL), *other = take(0, NULL);
    assert_ptr_not_equal(one, other);
    give(NULL);
    OK(mleak_alloc_record_stream(heap, NULL, first));
    assert_int_equal(stats().blocks, 2);
}

TEST(bad_arguments_are_refused)
{
    mleak_heap *other;
    void *block = &other;
    FAILS(mleak_alloc_create(-2, 0, &other), INVALID_ARGUMENT, "-2");
    FAILS(mleak_alloc_create(0, 64, &other), INVALID_ARGUMENT, "0x40");
    FAILS(mleak_alloc_create(7, 0, &other), NO_DEVICE, "GPU 7 was asked for, and this process sees 2");
    FAILS(mleak_alloc_shared(1000, &other), NO_DEVICE, "GPU 1000");
    FAILS(mleak_alloc_allocate(NULL, 1, NULL, &block), INVALID_ARGUMENT,
          "mleak_alloc_allocate was given NULL");
    assert_null(block);
    FAILS(mleak_alloc_allocate(heap, 1, NULL, NULL), INVALID_ARGUMENT, "NULL");
    FAILS(mleak_alloc_trim(NULL), INVALID_ARGUMENT, "mleak_alloc_trim");
    FAILS(mleak_alloc_begin_capture(heap, (mleak_graph_pool){0, 1}), INVALID_ARGUMENT, "host memory");
    FAILS(mleak_alloc_allow_peer(heap, 1), INVALID_ARGUMENT, "GPUs");
}

TEST(statistics_fit_older_and_newer_callers)
{
    take(100, NULL);
    uint64_t room[64];
    memset(room, 1, sizeof room);
    OK(mleak_alloc_get_stats(heap, (struct mleak_alloc_stats *)room, sizeof *room));
    assert_true(room[0] == 100 && room[1] == room[63]);
    OK(mleak_alloc_get_stats(heap, (struct mleak_alloc_stats *)room, sizeof room));
    assert_true(room[1] == 100 && room[63] == 0);
}

#define ON_BOTH(test) ON_HOST(test), ON_GPU(test)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(a_double_free_is_named),         ON_BOTH(a_foreign_or_interior_pointer_is_named),
        ON_BOTH(a_size_that_overflows_is_named), ON_BOTH(nothing_is_a_size_and_null_is_a_block),
        ON_HOST(bad_arguments_are_refused),      ON_HOST(statistics_fit_older_and_newer_callers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
