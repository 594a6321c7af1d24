#include "shim/gauges/level.h"
#include "tests/shim/unit/fixture.h"

enum { BAND = 100, BASE = 50000, SWING = 1000, MANY = 10 * LEVEL_READINGS };

static int64_t somewhere_in_a_step(void)
{
    return BASE + random_below(SWING);
}

static struct level settled(void)
{
    struct level level = {0};
    for (int i = 1; i <= 2 * LEVEL_READINGS; i++)
        assert_int_equal(level_add(&level, somewhere_in_a_step(), BAND),
                         i < 2 * LEVEL_READINGS ? TREND_UNKNOWN : TREND_LEVEL);
    return level;
}

/* The most important trend in so many readings, each of which is moved by `shift`. */
static enum trend trend_of(struct level *level, int readings, int64_t shift)
{
    enum trend most = TREND_LEVEL;
    while (readings--) {
        enum trend trend = level_add(level, somewhere_in_a_step() + shift, BAND);
        most = MAX(most, trend);
    }
    return most;
}

TEST(a_total_that_swings_with_each_step_is_level)
{
    struct level level = settled();
    assert_int_equal(trend_of(&level, MANY, 0), TREND_LEVEL);
}

TEST(a_peak_shows_at_once_and_leaves_the_level_as_it_was)
{
    struct level level = settled();
    assert_int_equal(trend_of(&level, 1, 10L * SWING), TREND_PEAKING);
    assert_int_equal(trend_of(&level, MANY, 0), TREND_LEVEL);
    assert_int_equal(trend_of(&level, 1, 10L * SWING), TREND_PEAKING);
}

TEST(a_rise_by_the_margin_shows_even_after_the_largest_fall_that_does_not)
{
    for (int64_t fall = 0; fall < SWING / 2; fall += BAND / 2) {
        struct level level = settled();
        trend_of(&level, LEVEL_READINGS, -fall);
        assert_int_equal(trend_of(&level, MANY, level_margin(&level, BAND) - fall), TREND_RISEN);
    }
}

TEST(a_fall_makes_a_new_level_so_that_it_hides_no_later_rise)
{
    struct level level = settled();
    assert_int_equal(trend_of(&level, LEVEL_READINGS, -10L * SWING), TREND_FALLEN);
    assert_int_equal(trend_of(&level, LEVEL_READINGS, -10L * SWING), TREND_UNKNOWN);
    assert_int_equal(trend_of(&level, MANY, -10L * SWING), TREND_LEVEL);
    assert_int_equal(trend_of(&level, LEVEL_READINGS, -8L * SWING), TREND_RISEN);
}

TEST(a_load_among_the_first_readings_does_not_widen_the_margin)
{
    struct level level = {0};
    trend_of(&level, 2, 100L * SWING);
    trend_of(&level, 2 * LEVEL_READINGS - 2, 0);
    assert_in_range(level_margin(&level, BAND), 2 * BAND, SWING + 2 * BAND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_total_that_swings_with_each_step_is_level),
        cmocka_unit_test(a_peak_shows_at_once_and_leaves_the_level_as_it_was),
        cmocka_unit_test(a_rise_by_the_margin_shows_even_after_the_largest_fall_that_does_not),
        cmocka_unit_test(a_fall_makes_a_new_level_so_that_it_hides_no_later_rise),
        cmocka_unit_test(a_load_among_the_first_readings_does_not_widen_the_margin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
