#include "capture/history.h"
#include "tests/unit.h"

enum { EPOCHS = 4, SHIFT = 2 };

static void expect_lows(const struct mleak_point *points, size_t count, const int expected[EPOCHS])
{
    struct mleak_level lows[EPOCHS];
    mleak_resample(points, count, SHIFT, lows, EPOCHS);
    for (int epoch = 0; epoch < EPOCHS; epoch++)
        assert_int_equal((int)lows[epoch].bytes, expected[epoch]);
}

TEST(a_level_lasts_until_the_next_point)
{
    const struct mleak_point points[] = {{4, {10, 1, 0}}, {12, {30, 3, 0}}};
    expect_lows(points, 2, (int[]){0, 10, 10, 30});
}

TEST(a_longer_epoch_takes_the_lowest_of_its_parts)
{
    const struct mleak_point points[] = {{0, {50, 1, 0}}, {1, {20, 1, 0}}, {2, {90, 1, 0}}, {9, {95, 1, 0}}};
    expect_lows(points, 4, (int[]){20, 90, 90, 95});
}

TEST(points_left_behind_by_a_kill_are_passed_over)
{
    const struct mleak_point points[] = {{0, {5, 1, 0}}, {8, {40, 1, 0}}, {2, {1, 1, 0}}, {12, {60, 1, 0}}};
    expect_lows(points, 4, (int[]){5, 5, 40, 60});
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_level_lasts_until_the_next_point),
                                       cmocka_unit_test(a_longer_epoch_takes_the_lowest_of_its_parts),
                                       cmocka_unit_test(points_left_behind_by_a_kill_are_passed_over)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
