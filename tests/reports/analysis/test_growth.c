#include "reports/analysis/growth.h"
#include "tests/unit.h"

#include <glib.h>
#include <math.h>

enum { POINTS = 101, TRIALS = 1000 };

static const struct growth_test by_time = {.rises = 6}, by_steps = {.rises = 6, .is_exact = true},
                                in_loop = {.rises = 6, .ends_with_loop = true};

static struct growth growth; /* the last that was found */

static bool grows_by(struct growth_test test, const struct curve *curve)
{
    double x[POINTS];
    for (int i = 0; i < POINTS; i++)
        x[i] = i;
    test.x = x;
    test.count = POINTS;
    test.floor = 1;
    return find_growth(curve, &test, &growth);
}

static bool grows(const struct curve *curve)
{
    return grows_by(by_time, curve);
}

/* The floor is 1, and t runs from 0 to 1. One sample stands for `weight` bytes. */
#define EXPECT_IN_FULL(test, leak, weight, formula)            \
    do {                                                       \
        struct curve curve = {0};                              \
        for (int i = 0; i < POINTS; i++) {                     \
            G_GNUC_UNUSED double t = (double)i / (POINTS - 1); \
            curve.value[i] = formula;                          \
            curve.variance[i] = (weight)*curve.value[i];       \
        }                                                      \
        assert_true(grows_by(test, &curve) == (leak));         \
    } while (0)

#define EXPECT_SAMPLED(leak, weight, formula) EXPECT_IN_FULL(by_time, leak, weight, formula)
#define EXPECT_BY(test, leak, formula) EXPECT_IN_FULL(test, leak, 0, formula)
#define EXPECT(leak, formula) EXPECT_BY(by_time, leak, formula)

/* A warm-up that comes at once, and then what the second quarter adds. The second half adds 0.6, which is
 * under the floor, so that it is not judged by itself. */
static double quarters(double t, double warm_up, double second)
{
    return (t ? warm_up : 0) + second * CLAMP(4 * t - 1, 0, 1) + 1.2 * fmax(t - 0.5, 0);
}

TEST(these_shapes_are_leaks)
{
    EXPECT(true, 1.5 * t);
    EXPECT(true, 100 * t * t);
    EXPECT(true, 100 * sqrt(t));
    EXPECT(true, 10 * floor(8 * t));           /* once an epoch */
    EXPECT(true, t < 0.9 ? 100 * t : 0);       /* freed at the end */
    EXPECT(true, 100 * fmax(t - 0.8, 0));      /* begun late */
    EXPECT(true, 1000 * fmin(t, 0.3) + 5 * t); /* a trickle after a load */
    EXPECT(true, 10 * t + (i % 7 ? 500 : 0));  /* beneath large temporaries */
    EXPECT(true,
           (i % 12 ? 500 : 0) + 10 * (t < 0.5 ? 1.5 * t : t + 0.25)); /* the same, as the processor slows */
    EXPECT(true, 10 * t + (i == 3 ? 1000 : 0));                       /* after one great peak */
    EXPECT(true, t ? pow(1.125, ceil(log(t) / log(1.125))) * 50 : 0); /* a list, enlarged by eighths */
}

TEST(these_shapes_are_not)
{
    EXPECT(false, 0.9 * t);                                     /* under the floor */
    EXPECT(false, 100 * fmin(t, 0.7));                          /* loaded, then used */
    EXPECT(false, 1000 * (1 - exp(-6 * t)));                    /* a cache with random keys */
    EXPECT(false, 100 * fmod(t * 5.99, 1));                     /* emptied every epoch */
    EXPECT(false, 100 * fmod(t * 1.99, 1));                     /* in its second epoch */
    EXPECT(false, 100 * fmod(t * 5.99, 1) + fmin(100 * t, 10)); /* the same, over a warm-up */
    EXPECT(false, 50 * floor(3.5 * t));                         /* a few large allocations */
    EXPECT(false, 1000 * fmax(t - 0.95, 0));                    /* a checkpoint at the end */
    EXPECT(false, 100 * (1 - t));
}

/* Each of the next tests has a curve that only one condition turns down, beside a twin that passes it. With n
 * samples of 100 bytes, the standard error is 100 sqrt(n). */

TEST(the_gain_after_a_warm_up_must_exceed_three_standard_errors)
{
    EXPECT_SAMPLED(false, 100, 100 * 11 * t);
    EXPECT_SAMPLED(true, 100, 100 * 14 * t);
}

TEST(samples_from_before_add_to_the_error_only_if_the_curve_falls)
{
    EXPECT_SAMPLED(true, 100, 100 * (1000 + 40 * t));
    EXPECT_SAMPLED(false, 100, 100 * (1000 + 40 * t - (i == 70)));
}

TEST(a_sampled_curve_that_falls_must_end_three_standard_errors_up)
{
    EXPECT_SAMPLED(false, 100, 100 * (100 * t - 2 * (i == 70 || i == 90)));
    EXPECT_SAMPLED(true, 100, 100 * (200 * t - 4 * (i == 70 || i == 90)));
    EXPECT_SAMPLED(true, 100, 100 * 100 * t);
}

TEST(growth_must_begin_before_the_last_tenth)
{
    EXPECT(false, fmax(i - 92, 0));
    EXPECT(true, fmax(i - 88, 0));
}

TEST(growth_must_go_on_nearly_to_the_end)
{
    EXPECT(false, CLAMP(i, 50, 85) - 50);
    EXPECT(true, CLAMP(i, 50, 95) - 50);
}

TEST(by_steps_growth_has_stopped_after_three_of_its_longest_gaps)
{
    EXPECT_BY(by_steps, true, floor((MIN(i, 86) + 4) / 5.0));
    EXPECT_BY(by_steps, false, floor((MIN(i, 84) + 1) / 5.0));
    EXPECT_BY(by_time, true, floor((MIN(i, 84) + 1) / 5.0));
}

TEST(only_the_last_two_points_of_a_loop_may_be_its_teardown)
{
    EXPECT_BY(in_loop, true, i <= 98 ? i : 0);
    EXPECT_BY(in_loop, false, i <= 97 ? i : 0);
    EXPECT_BY(by_time, true, i <= 76 ? i : 0);
    EXPECT_BY(by_time, false, i <= 74 ? i : 0);
}

TEST(a_stray_early_block_is_not_where_growth_began)
{
    EXPECT(true, (i >= 5) * 1.9 + 98.1 * fmax(t - 0.2, 0) / 0.8);
    assert_int_equal(growth.first, 20);
    EXPECT(true, (i >= 5) * 2.1 + 97.9 * fmax(t - 0.2, 0) / 0.8);
    assert_int_equal(growth.first, 4);
}

TEST(an_earlier_peak_excuses_growth_only_if_that_began_late)
{
    EXPECT(false, i == 3 ? 100 : fmax(i - 50, 0));
    EXPECT(true, i == 3 ? 100 : fmax(i - 10, 0));
}

TEST(an_empty_axis_has_no_growth)
{
    assert_false(find_growth(&(struct curve){0}, &(struct growth_test){0}, &growth));
}

TEST(most_of_the_gain_must_not_be_a_warm_up)
{
    EXPECT(false, quarters(t, 1.45, 0.3));
    EXPECT(true, quarters(t, 1.25, 0.3));
}

TEST(there_must_be_six_rises)
{
    EXPECT(false, 10 * floor(5 * t));
    EXPECT(true, 10 * floor(6 * t));
}

TEST(fewer_rises_will_do_if_no_step_is_without_one)
{
    const double x[] = {0, 1, 2, 3, 4};
    struct growth_test test = {x, 4, .floor = 1, .rises = 6, .unbroken_rises = 3, .is_exact = true};
    struct curve unbroken = {.value = {0, 10, 20, 30}}, broken = {.value = {0, 10, 20, 20, 40}};
    assert_true(find_growth(&unbroken, &test, &growth));
    test.unbroken_rises = 4;
    assert_false(find_growth(&unbroken, &test, &growth));
    test.unbroken_rises = 0;
    assert_false(find_growth(&unbroken, &test, &growth));
    test.unbroken_rises = 3;
    test.count = 5;
    assert_false(find_growth(&broken, &test, &growth));
}

TEST(three_of_the_rises_must_follow_the_warm_up)
{
    EXPECT(false, MIN(i, 10) + 50 * (i >= 60) + 50 * (i >= 100));
    EXPECT(true, MIN(i, 10) + 33 * (i >= 40) + 33 * (i >= 70) + 33 * (i >= 100));
}

TEST(each_later_quarter_must_do_its_share)
{
    EXPECT(false, 100 * (fmin(t, 0.6) + 0.1 * fmax(t - 0.6, 0)));
    EXPECT(true, 100 * (fmin(t, 0.6) + 0.5 * fmax(t - 0.6, 0)));
    EXPECT(false, quarters(t, 0.4, 0.07));
    EXPECT(true, quarters(t, 0.4, 0.08));
}

TEST(by_steps_growth_must_be_more_even_unless_chance_explains_it)
{
    EXPECT_BY(by_steps, false, quarters(t, 0.4, 0.165));
    EXPECT_BY(by_steps, true, quarters(t, 0.4, 0.185));
    EXPECT_IN_FULL(by_steps, true, 0.001, quarters(t, 0.4, 0.165));
}

TEST(nearly_all_late_values_must_lie_above_the_early_ones)
{
    EXPECT(true, 100 + quarters(i == 30 ? 0.775 : t, 0.4, 0.3));
    EXPECT(false, 100 + quarters(i == 30 ? 0.845 : t, 0.4, 0.3));
}

TEST(a_trickle_after_a_load_must_be_more_even)
{
    EXPECT(false, 1000 * fmin(t, 0.3) + 20 * (1 - exp(-3.5 * t)));
    EXPECT(true, 1000 * fmin(t, 0.3) + 20 * (1 - exp(-1 * t)));
}

TEST(troughs_must_climb_often_evenly_and_from_nearly_nothing)
{
    EXPECT(true, 10 * t + (i % 10 ? 500 : 0));
    EXPECT(true, 10 * t + (i % 10 ? 500 : 0) + 0.8);
    EXPECT(false, 10 * t + (i % 10 ? 500 : 0) + 2);
    EXPECT(false, 10 * t + (i % 10 || i == 40 || i == 50 ? 500 : 0));
    EXPECT(false, 10 * (t - 0.73 * CLAMP(t - 0.2, 0, 0.3)) + (i % 5 ? 500 : 0));
    EXPECT(false, quarters(t, 0.3, 0.113) + 0.4 * fmin(t, 0.25) + (i % 2 ? 500 : 0));
    EXPECT(true, quarters(t, 0.3, 0.128) + 0.4 * fmin(t, 0.25) + (i % 2 ? 500 : 0));
}

/* Blocks come and go at random. Returns how often that was accused. */
static int accusations(double arrivals, double lifetime, bool sampled)
{
    GRand *random = g_rand_new_with_seed(1);
    int accused = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct curve curve = {0};
        for (double born = 0; (born -= log(1 - g_rand_double(random)) / arrivals) < POINTS;) {
            double dies = born - lifetime * log(1 - g_rand_double(random));
            for (int i = (int)ceil(born); i < POINTS && i < dies; i++)
                curve.variance[i] = sampled * ++curve.value[i];
        }
        accused += grows(&curve);
    }
    g_rand_free(random);
    return accused;
}

TEST(a_site_that_only_wavers_is_not_accused)
{
    for (int sampled = 0; sampled <= 1; sampled++) {
        assert_int_equal(accusations(0.5, 2, sampled), 0);
        assert_int_equal(accusations(10, 3, sampled), 0);
        assert_int_equal(accusations(100, 1, sampled), 0);
        assert_int_equal(accusations(30, 5, sampled), 0);
    }
}

TEST(a_few_samples_that_turn_over_slowly_are_seldom_accused)
{
    assert_in_range(accusations(1, 8, true), 0, TRIALS / 500);
}

TEST(a_sampled_cache_that_fills_late_is_seldom_accused)
{
    enum { LIFETIME = 60, SAMPLES_PER_POINT = 2 };
    GRand *random = g_rand_new_with_seed(1);
    int accused = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct curve curve = {0};
        for (double born = 0; (born -= log(1 - g_rand_double(random)) / SAMPLES_PER_POINT) < POINTS;)
            for (int i = (int)ceil(born); i < POINTS && i < born + LIFETIME; i++)
                curve.variance[i] = ++curve.value[i];
        accused += grows(&curve);
    }
    g_rand_free(random);
    assert_in_range(accused, 0, TRIALS / 100);
}

TEST(forty_surviving_samples_are_nearly_always_enough)
{
    assert_in_range(accusations(40.0 / POINTS, 1e9, true), TRIALS * 19 / 20, TRIALS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(these_shapes_are_leaks),
        cmocka_unit_test(these_shapes_are_not),
        cmocka_unit_test(the_gain_after_a_warm_up_must_exceed_three_standard_errors),
        cmocka_unit_test(samples_from_before_add_to_the_error_only_if_the_curve_falls),
        cmocka_unit_test(a_sampled_curve_that_falls_must_end_three_standard_errors_up),
        cmocka_unit_test(growth_must_begin_before_the_last_tenth),
        cmocka_unit_test(growth_must_go_on_nearly_to_the_end),
        cmocka_unit_test(by_steps_growth_has_stopped_after_three_of_its_longest_gaps),
        cmocka_unit_test(only_the_last_two_points_of_a_loop_may_be_its_teardown),
        cmocka_unit_test(a_stray_early_block_is_not_where_growth_began),
        cmocka_unit_test(an_earlier_peak_excuses_growth_only_if_that_began_late),
        cmocka_unit_test(an_empty_axis_has_no_growth),
        cmocka_unit_test(most_of_the_gain_must_not_be_a_warm_up),
        cmocka_unit_test(there_must_be_six_rises),
        cmocka_unit_test(fewer_rises_will_do_if_no_step_is_without_one),
        cmocka_unit_test(three_of_the_rises_must_follow_the_warm_up),
        cmocka_unit_test(each_later_quarter_must_do_its_share),
        cmocka_unit_test(by_steps_growth_must_be_more_even_unless_chance_explains_it),
        cmocka_unit_test(nearly_all_late_values_must_lie_above_the_early_ones),
        cmocka_unit_test(a_trickle_after_a_load_must_be_more_even),
        cmocka_unit_test(troughs_must_climb_often_evenly_and_from_nearly_nothing),
        cmocka_unit_test(a_site_that_only_wavers_is_not_accused),
        cmocka_unit_test(a_few_samples_that_turn_over_slowly_are_seldom_accused),
        cmocka_unit_test(a_sampled_cache_that_fills_late_is_seldom_accused),
        cmocka_unit_test(forty_surviving_samples_are_nearly_always_enough)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
