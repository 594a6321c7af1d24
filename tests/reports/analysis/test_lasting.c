/* Where growth must happen to be a leak. */
#include "tests/reports/analysis/job.h"

#include <math.h>

TEST(growth_in_training_is_a_leak_whatever_follows)
{
    start_job();
    add_growth(add_training(0, 40, 400), 0, 40, 100);
    add_loop(40, END, 600);
    EXPECT("leak per turn");
    add_steps(STEP_BACKWARD, 0, 40, 400);
    EXPECT("leak per backward");
    const struct finding *leak = judge_job()->findings->pdata[0];
    assert_int_equal(llround(leak->per_step), MIB / 4);
}

TEST(the_same_curve_before_training_is_a_load)
{
    start_job();
    add_growth(add_loop(0, 40, 400), 0, 40, 100);
    add_training(40, END, 600);
    EXPECT("loaded");
}

TEST(a_load_may_take_nearly_all_of_the_time)
{
    start_job();
    add_growth(add_loop(0, 99, 990), 0, 99, 100);
    EXPECT("leak per turn");
    add_training(99, END, 2);
    EXPECT("loaded");
}

TEST(growth_with_requests_is_a_leak_however_long_the_server_then_idles)
{
    start_job();
    add_growth(NULL, 10, 30, 100);
    add_wait(50, 3600);
    EXPECT("stopped");
    add_steps(STEP_REQUEST, 10, 30, 200);
    EXPECT("leak per request");
}

TEST(marks_override_the_steps_that_were_found)
{
    start_job();
    add_growth(add_training(0, 40, 400), 0, 40, 100);
    add_steps(STEP_BACKWARD, 0, 40, 400);
    add_steps(STEP_MARK, 0, 40, 40);
    EXPECT("leak per mark");
    add_steps(STEP_MARK, 40, END, 60);
    EXPECT("stopped");
}

TEST(what_follows_the_marks_is_judged_only_if_they_ended_early)
{
    start_job();
    add_growth(NULL, 15, END, 100);
    add_steps(STEP_MARK, 0, 8, 80);
    EXPECT("leak");
    add_steps(STEP_MARK, 8, 14, 60);
    EXPECT("stopped");
}

static void start_with_loop_until(int until)
{
    start_job();
    add_growth(add_loop(0, until, 1000), 0, until, 100);
}

TEST(a_plain_loop_must_take_nearly_all_of_the_time)
{
    start_with_loop_until(76);
    EXPECT("leak per turn");
    start_with_loop_until(74);
    EXPECT("stopped");
}

TEST(teardown_is_set_aside)
{
    start_with_loop_until(50);
    add_teardown(50, END);
    EXPECT("leak per turn");
    start_with_loop_until(50);
    add_loop(50, END, 500);
    EXPECT("stopped");
}

TEST(a_leak_that_makes_its_function_slow_to_return_is_found)
{
    start_job();
    struct site *site = add_site(add_loop(0, 50, 500));
    HOLD(site, 100 * (ramp(e, 0, 50) - ramp(e, 50, END)));
    EXPECT("stopped");
    site->was_returned_from = true;
    EXPECT("leak per turn");
}

TEST(waits_count_as_time)
{
    start_with_loop_until(50);
    add_wait(20, 110);
    EXPECT("leak per turn");
    start_with_loop_until(90);
    add_wait(95, 30);
    EXPECT("stopped");
    start_with_loop_until(END - 1);
    add_wait(END - 1, 3600);
    EXPECT("stopped");
}

TEST(earlier_work_counts_against_a_loop_but_a_load_does_not)
{
    start_job();
    add_growth(add_loop(50, END, 500), 50, END, 100);
    EXPECT("leak per turn");
    struct loop *earlier = add_loop(0, 50, 500);
    EXPECT("stopped");
    add_growth(earlier, 0, 50, 5);
    EXPECT("leak per turn");
}

TEST(a_brief_loop_at_the_end_makes_a_result)
{
    start_job();
    add_growth(add_loop(91, END, 500), 91, END, 100);
    EXPECT("stopped");
    start_job();
    add_growth(add_loop(89, END, 500), 89, END, 100);
    EXPECT("leak per turn");
}

TEST(a_burst_after_a_long_wait_is_not_the_job)
{
    start_job();
    add_growth(NULL, 2, END, 100);
    EXPECT("leak");
    add_wait(0, 130);
    EXPECT("leak");
    add_wait(20, 40);
    EXPECT("stopped");
}

TEST(what_one_call_of_a_library_builds_is_its_result)
{
    struct image *image = start_job();
    struct site *site = add_growth(NULL, 0, END, 100);
    site->stack = librarys_line(librarys_line(site->stack, SHOWS_RESULT), 0);
    EXPECT("loaded");
    image->end = MLEAK_END_NONE; /* it never returned */
    EXPECT("leak");
    image->end = MLEAK_END_EXITED;
    site->stack = users_line(site->stack); /* a callback */
    EXPECT("leak");
}

TEST(results_that_a_loop_keeps_are_a_leak)
{
    start_job();
    struct loop *loop = add_loop(0, END, 1000);
    struct site *site = add_growth(loop, 0, END, 100);
    site->stack = librarys_line(site->stack, SHOWS_RESULT);
    EXPECT("leak per turn");
    loop->stack = librarys_line(site->stack, 0); /* the call's own loop */
    EXPECT("loaded");
}

TEST(a_cache_that_steps_show_to_be_filling_is_not_tried_by_the_clock)
{
    start_job();
    struct site *site = add_site(NULL);
    HOLD(site, 100 * (1 - exp(-e / 32.0)));
    EXPECT("leak");
    site->loop = add_loop(0, END, 1000);
    EXPECT("stopped");
}

TEST(a_worker_whose_batches_change_in_size_is_judged_by_the_clock)
{
    start_job();
    struct loop *worker = add_loop(0, END, 40);
    for (int e = 0; e < END; e++) { /* small batches, then large ones, then small ones again */
        int turns = e < 10 ? e : e < 95 ? 10 + (e - 10) / 7 : 23 + 3 * (e - 95);
        worker->history[e].low.count = (float)turns;
    }
    add_growth(worker, 0, END, 100);
    worker->stack = librarys_line(NULL, 0);
    EXPECT("stopped");
    worker->stack = librarys_line(NULL, SHOWS_BATCHES);
    EXPECT("leak");
}

/* Each turn keeps what it makes `delay` epochs after it begins. */
static void keep_each_turn(struct loop *loop, int length, int delay)
{
    struct site *site = add_site(loop);
    HOLD(site, 20 * MIN((e + length - delay) / length, (int)loop->turns));
}

TEST(five_folds_that_each_keep_a_model_are_a_leak_whenever_they_make_it)
{
    for (int delay = 0; delay <= 20; delay++) {
        start_job();
        keep_each_turn(add_loop(0, END, 5), 20, delay + !delay);
        EXPECT("leak per turn");
    }
}

TEST(what_is_made_as_turns_change_may_fall_on_either_side)
{
    start_job();
    struct site *site = add_site(add_loop(0, END, 5));
    HOLD(site, 20 * ((e >= 19) + (e >= 41) + (e >= 59) + (e >= 81) + (e >= 99)));
    EXPECT("leak per turn");
}

TEST(three_turns_are_enough_in_training_and_four_elsewhere)
{
    start_job();
    keep_each_turn(add_training(0, 96, 2), 48, 5);
    EXPECT("loaded");
    start_job();
    keep_each_turn(add_training(0, 96, 3), 32, 5);
    EXPECT("leak per turn");
    start_job();
    keep_each_turn(add_loop(0, 96, 3), 32, 5);
    EXPECT("stopped");
    start_job();
    keep_each_turn(add_loop(0, 96, 4), 24, 5);
    EXPECT("leak per turn");
}

TEST(folds_are_judged_around_the_marks_that_they_contain)
{
    start_job();
    add_steps(STEP_MARK, 0, END, 1000);
    keep_each_turn(add_loop(0, END, 5), 20, 5);
    EXPECT("leak per turn");
    start_job();
    add_steps(STEP_MARK, 50, END, 1000);
    keep_each_turn(add_loop(0, 50, 5), 10, 5);
    EXPECT("loaded");
    start_job();
    add_steps(STEP_MARK, 0, 51, 1000);
    add_growth(add_loop(50, END, 5), 51, END, 100);
    EXPECT("stopped");
}

TEST(what_is_kept_once_for_each_epoch_has_its_rate_by_the_epochs)
{
    start_job();
    add_steps(STEP_BACKWARD, 0, END, 1000);
    struct loop *epochs = add_training(0, END, 10);
    keep_each_turn(epochs, 10, 5);
    EXPECT("leak per turn");
    const struct finding *leak = judge_job()->findings->pdata[0];
    assert_int_equal((int)leak->per_step, 20 * MIB);

    start_job();
    add_steps(STEP_BACKWARD, 0, END, 1000);
    add_growth(add_training(0, END, 10), 0, END, 200);
    EXPECT("leak per backward");
}

TEST(without_steps_it_takes_six_rises)
{
    start_job();
    struct site *site = add_site(NULL);
    HOLD(site, 10 * floor(e * 5.0 / END));
    EXPECT("stopped");
    HOLD(site, 10 * floor(e * 6.0 / END));
    EXPECT("leak");
}

TEST(a_loop_within_another_gives_the_rate_only_if_it_is_an_epoch_s_steps)
{
    const struct {
        int looks, runs, turns;
        bool is_steps;
    } cases[] = {
        {9000, 10, 1000, true}, {5000, 10, 1000, false}, {9000, 10, 50, false}, {9000, 5, 1000, false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        start_job();
        struct loop *outer = add_loop(0, END, 10), *inner = add_loop(0, END, cases[i].turns);
        inner->outer = outer;
        inner->looks = cases[i].looks;
        inner->runs = cases[i].runs;
        add_growth(inner, 0, END, 100);
        EXPECT("leak per turn");
        const struct finding *leak = judge_job()->findings->pdata[0];
        assert_ptr_equal(leak->step.loop->frame, (cases[i].is_steps ? inner : outer)->stack->frame);
    }
}

TEST(turns_are_counted_only_where_few_can_have_been_missed)
{
    start_job();
    struct loop *loop = add_training(0, 40, 100);
    add_growth(loop, 0, 40, 100);
    loop->runs = 10;
    loop->looks = 79;
    EXPECT("leak");
    loop->looks = 80;
    EXPECT("leak per turn");
    loop->has_counter = false;
    loop->advances = 299;
    EXPECT("leak");
    loop->advances = 300;
    EXPECT("leak per turn");
    loop->is_brief = true;
    EXPECT("leak");
}

TEST(a_cache_with_random_keys_that_is_nine_tenths_full_is_no_leak)
{
    start_job();
    add_steps(STEP_BACKWARD, 0, END, 1000);
    struct site *site = add_site(NULL);
    HOLD(site, 100 * (1 - exp(-2.5 * e / END)));
    EXPECT("stopped");
}

TEST(another_thread_s_growth_belongs_to_the_phase)
{
    start_job();
    add_growth(NULL, 0, 40, 100);
    EXPECT("stopped");
    add_training(0, 40, 400);
    EXPECT("leak per turn");
}

TEST(an_image_without_phases_is_judged_as_one)
{
    start_job()->has_phases = false;
    add_steps(STEP_BACKWARD, 0, 40, 400);
    struct site *site = add_growth(NULL, 0, 40, 100);
    EXPECT("stopped");
    HOLD(site, e);
    site->stack = librarys_line(site->stack, SHOWS_RESULT);
    EXPECT("leak");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(growth_in_training_is_a_leak_whatever_follows),
        cmocka_unit_test(the_same_curve_before_training_is_a_load),
        cmocka_unit_test(a_load_may_take_nearly_all_of_the_time),
        cmocka_unit_test(growth_with_requests_is_a_leak_however_long_the_server_then_idles),
        cmocka_unit_test(marks_override_the_steps_that_were_found),
        cmocka_unit_test(what_follows_the_marks_is_judged_only_if_they_ended_early),
        cmocka_unit_test(a_plain_loop_must_take_nearly_all_of_the_time),
        cmocka_unit_test(teardown_is_set_aside),
        cmocka_unit_test(a_leak_that_makes_its_function_slow_to_return_is_found),
        cmocka_unit_test(waits_count_as_time),
        cmocka_unit_test(earlier_work_counts_against_a_loop_but_a_load_does_not),
        cmocka_unit_test(a_brief_loop_at_the_end_makes_a_result),
        cmocka_unit_test(a_burst_after_a_long_wait_is_not_the_job),
        cmocka_unit_test(what_one_call_of_a_library_builds_is_its_result),
        cmocka_unit_test(results_that_a_loop_keeps_are_a_leak),
        cmocka_unit_test(a_cache_that_steps_show_to_be_filling_is_not_tried_by_the_clock),
        cmocka_unit_test(a_worker_whose_batches_change_in_size_is_judged_by_the_clock),
        cmocka_unit_test(five_folds_that_each_keep_a_model_are_a_leak_whenever_they_make_it),
        cmocka_unit_test(what_is_made_as_turns_change_may_fall_on_either_side),
        cmocka_unit_test(three_turns_are_enough_in_training_and_four_elsewhere),
        cmocka_unit_test(folds_are_judged_around_the_marks_that_they_contain),
        cmocka_unit_test(what_is_kept_once_for_each_epoch_has_its_rate_by_the_epochs),
        cmocka_unit_test(without_steps_it_takes_six_rises),
        cmocka_unit_test(a_loop_within_another_gives_the_rate_only_if_it_is_an_epoch_s_steps),
        cmocka_unit_test(turns_are_counted_only_where_few_can_have_been_missed),
        cmocka_unit_test(a_cache_with_random_keys_that_is_nine_tenths_full_is_no_leak),
        cmocka_unit_test(another_thread_s_growth_belongs_to_the_phase),
        cmocka_unit_test(an_image_without_phases_is_judged_as_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
