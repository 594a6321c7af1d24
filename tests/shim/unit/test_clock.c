#include "shim/clock/work_clock.h"
#include "tests/shim/unit/fixture.h"

static struct work_clock work;

static void event(void)
{
    work_clock_note_event(&work);
    work_clock_run(&work);
}

static void sleep_for(uint64_t ns)
{
    kernel.wall_ns += ns;
    kernel.sleeps++;
}

TEST(time_lost_to_other_processes_is_not_work)
{
    work_clock_start(&work);
    compute(20 * MILLISECOND);
    kernel.wall_ns += SECOND;
    event();
    assert_int_equal(capture->now.work_ns, 20 * MILLISECOND);
    assert_int_equal(capture->now.wall_ns, 1020 * MILLISECOND);
}

TEST(threads_that_run_together_count_once)
{
    work_clock_start(&work);
    compute(20 * MILLISECOND);
    kernel.user_ns += 60 * MILLISECOND;
    event();
    assert_int_equal(capture->now.work_ns, 20 * MILLISECOND);
}

TEST(only_the_middle_of_a_sleep_is_work)
{
    const uint64_t sleeps_us[] = {400, 3000, 60000000}, counted_us[] = {0, 2500, 4500};
    work_clock_start(&work);
    for (size_t i = 0; i < COUNT_OF(sleeps_us); i++) {
        uint64_t before = capture->now.work_ns;
        sleep_for(sleeps_us[i] * 1000);
        event();
        assert_int_equal(capture->now.work_ns - before, counted_us[i] * 1000);
        assert_int_equal(capture->now.work_ns + capture->now.waited_ns, capture->now.wall_ns);
    }
}

TEST(the_shims_own_time_is_left_out)
{
    work_clock_start(&work);
    compute(20 * MILLISECOND);
    work_clock_discount(&work, 5 * MILLISECOND);
    event();
    assert_int_equal(capture->now.work_ns, 15 * MILLISECOND);
}

static void import_for(uint64_t ns)
{
    work_clock_note_event(&work);
    work_clock_pause(&work);
    compute(ns);
    event();
    work_clock_pause(&work);
}

TEST(work_resumes_from_the_last_event_of_a_pause)
{
    work_clock_start(&work);
    compute(MILLISECOND);
    import_for(SECOND);
    assert_int_equal(capture->now.work_ns, MILLISECOND);
    compute(2 * MILLISECOND);
    work_clock_note_event(&work);
    work_clock_resume(&work);
    assert_int_equal(capture->now.work_ns, 3 * MILLISECOND);
}

TEST(samples_keep_the_figures_that_work_was_made_from)
{
    compute(7 * MILLISECOND);
    work_clock_start(&work);
    import_for(SECOND);
    work_clock_resume(&work);
    compute(20 * MILLISECOND);
    kernel.system_ns += MILLISECOND;
    kernel.faults += 9;
    work_clock_discount(&work, 2 * MILLISECOND);
    sleep_for(3 * MILLISECOND);
    event();
    const struct mleak_sample *last = &capture->samples[capture->sample_count - 1];
    assert_int_equal(capture->samples[0].cpu_ns, 7 * MILLISECOND);
    assert_int_equal(last->cpu_ns, 1028 * MILLISECOND);
    assert_int_equal(last->kernel_ns, MILLISECOND);
    assert_int_equal(last->sleeps, 1);
    assert_int_equal(last->faults, 9);
    assert_int_equal(last->paused_ns, SECOND);
    assert_int_equal(last->waited_ns, MILLISECOND / 2);
    assert_int_equal(last->shim_ns, 2 * MILLISECOND);
}

TEST(pages_that_come_slowly_are_counted_apart)
{
    work_clock_start(&work);
    kernel.faults += 1000;
    kernel.system_ns += 12 * MILLISECOND;
    kernel.wall_ns += 12 * MILLISECOND;
    event();
    assert_int_equal(capture->now.work_ns, 12 * MILLISECOND);
    assert_int_equal(capture->now.paging_ns, 10 * MILLISECOND);
}

static uint64_t work_of_faults(int64_t heap_change)
{
    uint64_t before = capture->now.work_ns;
    capture->totals[MLEAK_HEAP].bytes += heap_change;
    kernel.faults += 1000;
    compute(4 * MILLISECOND);
    event();
    return capture->now.work_ns - before;
}

TEST(faults_while_freeing_are_left_out_once_a_snapshot_has_copied_the_job)
{
    work_clock_start(&work);
    assert_int_equal(work_of_faults(8 * MIB), 4 * MILLISECOND);
    assert_int_equal(work_of_faults(-MIB), 4 * MILLISECOND);
    work.job_was_copied = true;
    assert_int_equal(work_of_faults(MIB), 4 * MILLISECOND);
    assert_int_equal(work_of_faults(-MIB), MILLISECOND);
}

TEST(however_long_the_work_each_epoch_has_one_sample)
{
    work_clock_start(&work);
    for (int i = 0; i < 100000; i++) {
        compute(100 * MILLISECOND);
        event();
    }
    assert_in_range(capture->sample_count, MLEAK_EPOCHS / 2, MLEAK_EPOCHS);
    for (uint32_t i = 0; i < capture->sample_count; i++)
        assert_int_equal(capture->samples[i].tick >> capture->epoch_shift, i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CAPTURE(time_lost_to_other_processes_is_not_work),
        WITH_CAPTURE(threads_that_run_together_count_once),
        WITH_CAPTURE(only_the_middle_of_a_sleep_is_work),
        WITH_CAPTURE(the_shims_own_time_is_left_out),
        WITH_CAPTURE(work_resumes_from_the_last_event_of_a_pause),
        WITH_CAPTURE(samples_keep_the_figures_that_work_was_made_from),
        WITH_CAPTURE(pages_that_come_slowly_are_counted_apart),
        WITH_CAPTURE(faults_while_freeing_are_left_out_once_a_snapshot_has_copied_the_job),
        WITH_CAPTURE(however_long_the_work_each_epoch_has_one_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
