#include "cpython/pools.h"
#include "shim/base/object_pools.h"
#include "tests/shim/unit/fixture.h"

enum { ARENA = 1 << 20, POOL = ARENA / POOLS_IN_ARENA, BLOCK = 64, CALLS_TO_SEE_A_FALL = 8 };
enum { BLOCKS_IN_POOL = (POOL - sizeof(struct pool_header)) / BLOCK };

static char arena[ARENA] __attribute__((aligned(POOL)));

static void set_pool(size_t number, uint32_t in_use)
{
    struct pool_header *pool = (struct pool_header *)(arena + number * POOL);
    *pool = (struct pool_header){.in_use = in_use,
                                 .first_free = in_use < BLOCKS_IN_POOL ? (uintptr_t)(pool + 1) : 0,
                                 .max_next_offset = POOL - BLOCK};
}

/* Returns the bytes in use. */
static int64_t fill_arena(void)
{
    object_pools_remove_arena((uintptr_t)arena);
    object_pools_add_arena((uintptr_t)arena, ARENA);
    for (size_t number = 0; number < POOLS_IN_ARENA; number++)
        set_pool(number, BLOCKS_IN_POOL);
    return (int64_t)POOLS_IN_ARENA * BLOCKS_IN_POOL * BLOCK;
}

TEST(a_rise_shows_at_once)
{
    int64_t full = fill_arena();
    for (uint32_t in_use = 0; in_use <= BLOCKS_IN_POOL; in_use++) {
        set_pool(5, in_use);
        assert_int_equal(object_pools_in_use(false), full - (int64_t)(BLOCKS_IN_POOL - in_use) * BLOCK);
    }
}

TEST(the_emptying_of_many_pools_shows_at_once)
{
    int64_t full = fill_arena();
    assert_int_equal(object_pools_in_use(false), full);
    for (size_t number = 0; number < POOLS_IN_ARENA / 4; number++)
        set_pool(number, 0);
    assert_int_equal(object_pools_in_use(false), full / 4 * 3);
}

TEST(a_fall_in_any_one_full_pool_shows_within_eight_calls)
{
    for (size_t number = 0; number < POOLS_IN_ARENA; number++) {
        int64_t full = fill_arena();
        assert_int_equal(object_pools_in_use(false), full);
        set_pool(number, BLOCKS_IN_POOL - 1);
        for (int call = 1; call < CALLS_TO_SEE_A_FALL; call++)
            assert_in_range(object_pools_in_use(false), full - BLOCK, full);
        assert_int_equal(object_pools_in_use(false), full - BLOCK);
    }
}

TEST(an_exact_reading_misses_no_fall)
{
    int64_t left = fill_arena();
    for (size_t number = 0; number < POOLS_IN_ARENA; number += 3) {
        assert_int_equal(object_pools_in_use(true), left);
        set_pool(number, BLOCKS_IN_POOL - 1);
        left -= BLOCK;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rise_shows_at_once),
        cmocka_unit_test(the_emptying_of_many_pools_shows_at_once),
        cmocka_unit_test(a_fall_in_any_one_full_pool_shows_within_eight_calls),
        cmocka_unit_test(an_exact_reading_misses_no_fall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
