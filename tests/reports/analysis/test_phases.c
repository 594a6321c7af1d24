#include "reports/analysis/phases.h"
#include "tests/reports/analysis/job.h"

static struct image *image;

static const char *stretches(void)
{
    static char text[256];
    struct phases *phases = phases_new(image, MIB);
    char *end = text;
    *end = 0;
    for (const struct stretch *at = phases->stretches; at < phases->stretches + phases->count; at++)
        end += g_snprintf(end, text + sizeof text - end, "%s%s %zu-%zu", end > text ? ", " : "",
                          phase_kind_name(at->kind), at->first, at->last);
    phases_free(phases);
    return text;
}

#define EXPECT_PHASES(words) assert_string_equal(stretches(), words)

TEST(a_job_loads_trains_evaluates_and_tears_down)
{
    image = start_job();
    add_growth(add_loop(5, 20, 100), 5, 20, 2);
    add_training(20, 60, 100);
    add_loop(60, 90, 100);
    add_teardown(90, END);
    EXPECT_PHASES("loading 5-19, training 20-59, working 60-89, teardown 90-99");
}

TEST(a_loop_loads_only_if_memory_rose_by_a_floor_and_work_followed)
{
    image = start_job();
    add_growth(add_loop(0, 30, 100), 0, 30, 0.9);
    add_growth(add_loop(30, 60, 100), 30, 60, 2);
    add_teardown(60, END);
    EXPECT_PHASES("working 0-29, working 30-59, teardown 60-99");
}

TEST(a_loop_that_mostly_sleeps_idles)
{
    image = start_job();
    add_loop(0, END, 100);
    add_wait(50, 280);
    EXPECT_PHASES("working 0-99");
    add_wait(50, 40);
    EXPECT_PHASES("idling 0-99");
}

TEST(a_loop_must_go_round_and_span_epochs)
{
    image = start_job();
    add_loop(0, 20, 2);
    add_loop(20, 40, 3);
    add_training(40, 60, 5)->runs = 5;
    add_loop(60, 61, 100);
    EXPECT_PHASES("working 20-39");
}

TEST(only_training_may_begin_again_and_again)
{
    image = start_job();
    add_loop(0, 30, 100)->runs = 2;
    add_training(30, 60, 100)->runs = 2;
    add_teardown(60, END)->runs = 2;
    EXPECT_PHASES("training 30-59");
}

TEST(a_framework_s_frames_show_training)
{
    image = start_job();
    add_loop(0, 30, 100)->stack = librarys_line(NULL, SHOWS_TRAINING);
    add_loop(30, 60, 100)->shows = SHOWS_TRAINING;
    struct loop *librarys = add_loop(60, END, 100);
    librarys->stack = librarys_line(NULL, 0);
    librarys->shows = SHOWS_TRAINING;
    EXPECT_PHASES("training 0-29, training 30-59, working 60-99");
}

TEST(the_user_s_loop_outranks_a_library_s_and_then_the_longer_does)
{
    image = start_job();
    add_loop(0, END, 100)->stack = librarys_line(NULL, 0);
    add_loop(30, 40, 100);
    add_loop(20, 60, 100);
    add_loop(50, 70, 100);
    EXPECT_PHASES("working 0-19, working 20-59, working 60-69, working 70-99");
}

TEST(each_kind_of_phase_outranks_the_one_around_it)
{
    image = start_job();
    add_loop(0, END, 100);
    add_teardown(5, 95);
    add_steps(STEP_REQUEST, 10, 30, 100);
    add_steps(STEP_REQUEST, 70, 90, 100);
    add_steps(STEP_BACKWARD, 30, 70, 400);
    add_training(40, 60, 100);
    EXPECT_PHASES("working 0-4, teardown 5-9, serving 10-29, training 30-39, training 40-59, "
                  "training 60-69, serving 70-89, teardown 90-94, working 95-99");
}

TEST(marks_outrank_a_training_loop)
{
    image = start_job();
    add_training(0, END, 100);
    add_steps(STEP_MARK, 20, 80, 600);
    EXPECT_PHASES("training 0-19, training 20-79, training 80-99");
}

TEST(ranks_that_talk_to_each_other_in_training_are_not_serving)
{
    image = start_job();
    add_steps(STEP_REQUEST, 0, 90, 900);
    EXPECT_PHASES("serving 0-89");
    add_steps(STEP_BACKWARD, 20, 60, 400);
    EXPECT_PHASES("training 20-59");
}

TEST(an_image_without_phases_has_only_its_marks)
{
    image = start_job();
    image->has_phases = false;
    add_steps(STEP_REQUEST, 0, END, 1000);
    EXPECT_PHASES("");
    add_steps(STEP_MARK, 20, 80, 600);
    EXPECT_PHASES("training 20-79");
}

TEST(the_latest_training_to_begin_ends_the_loading_unless_it_is_part_of_another)
{
    image = start_job();
    struct loop *outer = add_training(10, 30, 5), *inner = add_training(60, END, 100);
    add_growth(NULL, 40, 45, 100);
    EXPECT("loaded");
    inner->outer = outer;
    EXPECT("stopped");
}

TEST(what_stops_in_the_middle_of_training_is_no_load_for_the_serving_that_follows)
{
    image = start_job();
    add_growth(add_training(0, 60, 100), 0, 30, 100);
    add_steps(STEP_REQUEST, 70, END, 1000);
    EXPECT("stopped");
}

TEST(a_loop_that_lies_beyond_the_last_epoch_is_harmless)
{
    image = start_job();
    struct loop *loop = add_training(0, END, 100);
    add_growth(loop, 0, 10, 100);
    loop->last_tick = UINT64_MAX;
    EXPECT_PHASES("training 0-99");
    loop->first_tick = UINT64_MAX;
    EXPECT_PHASES("");
    assert_int_equal(judge_job()->verdict, VERDICT_CLEAN);
}

/* The share of a job's paging, which takes 10 ms beside its own work, that its axis leaves out. */
static double paging_left_out(uint64_t own_ms)
{
    image = start_job();
    image->now.paging_ns = 10000000;
    image->now.work_ns = image->now.paging_ns + own_ms * 1000000;
    for (int epoch = 0; epoch < END; epoch++)
        sample_at(epoch)->work_ns = 0;
    struct axis work;
    axis_of_work(image, &work);
    return ((double)image->now.work_ns - work.x[END]) / (double)image->now.paging_ns;
}

TEST(paging_is_left_out_in_full_only_beside_enough_work)
{
    assert_true(paging_left_out(0) == 0);
    assert_true(paging_left_out(48) < 1);
    assert_true(paging_left_out(52) == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_loads_trains_evaluates_and_tears_down),
        cmocka_unit_test(a_loop_loads_only_if_memory_rose_by_a_floor_and_work_followed),
        cmocka_unit_test(a_loop_that_mostly_sleeps_idles),
        cmocka_unit_test(a_loop_must_go_round_and_span_epochs),
        cmocka_unit_test(only_training_may_begin_again_and_again),
        cmocka_unit_test(a_framework_s_frames_show_training),
        cmocka_unit_test(the_user_s_loop_outranks_a_library_s_and_then_the_longer_does),
        cmocka_unit_test(each_kind_of_phase_outranks_the_one_around_it),
        cmocka_unit_test(marks_outrank_a_training_loop),
        cmocka_unit_test(ranks_that_talk_to_each_other_in_training_are_not_serving),
        cmocka_unit_test(an_image_without_phases_has_only_its_marks),
        cmocka_unit_test(the_latest_training_to_begin_ends_the_loading_unless_it_is_part_of_another),
        cmocka_unit_test(what_stops_in_the_middle_of_training_is_no_load_for_the_serving_that_follows),
        cmocka_unit_test(a_loop_that_lies_beyond_the_last_epoch_is_harmless),
        cmocka_unit_test(paging_is_left_out_in_full_only_beside_enough_work)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
