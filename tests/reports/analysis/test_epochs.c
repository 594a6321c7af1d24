/* The shim's epochs and the analysis's axes together, on jobs whose timing is made up. */
#include "reports/analysis/axis.h"
#include "shim/clock/epochs.h"
#include "shim/writer/writer.h"
#include "tests/unit.h"

static const uint64_t MILLISECOND = 1000000, HOUR = 3600000 * (uint64_t)1000000;

static struct mleak_header header;
static struct axis axis;
static struct epochs epochs;
struct mleak_header *capture = &header;

static struct sample as_loaded(const struct mleak_sample *sample)
{
    return (struct sample){.tick = sample->tick,
                           .work_ns = sample->work_ns,
                           .steps = sample->steps,
                           .backward_passes = sample->backward_passes,
                           .requests = sample->requests};
}

static const struct image *loaded(void)
{
    static struct sample samples[MLEAK_EPOCHS];
    static struct image image;
    for (uint32_t i = 0; i < header.sample_count; i++)
        samples[i] = as_loaded(&header.samples[i]);
    image = (struct image){.epoch_shift = header.epoch_shift,
                           .sample_count = header.sample_count,
                           .samples = samples,
                           .now = as_loaded(&header.now)};
    return &image;
}

static void start(void)
{
    header = (struct mleak_header){0};
    epochs_start(&epochs);
}

static void work(uint64_t ns)
{
    header.now.work_ns += ns;
    epochs_add_work(&epochs, ns);
}

static void take_steps(uint64_t steps, uint64_t ns)
{
    while (steps--) {
        work(ns);
        epochs_add_step(&epochs);
    }
}

static void work_in_parts(uint64_t ns)
{
    for (int part = 0; part < 1000; part++)
        work(ns / 1000);
}

static void take_found_steps(uint64_t *count, uint64_t steps, uint64_t ns)
{
    while (steps--) {
        work(ns);
        epochs_add_found_step(&epochs, ++*count);
    }
}

static size_t points_of_work(uint64_t from_ns, uint64_t until_ns)
{
    axis_of_work(loaded(), &axis);
    size_t points = 0;
    for (size_t i = 0; i < axis.count; i++)
        points += axis.x[i] > (double)from_ns && axis.x[i] <= (double)until_ns;
    return points;
}

TEST(one_pause_leaves_the_steps_their_history_wherever_it_falls)
{
    for (uint64_t steps = 20; steps <= 2000; steps *= 10)
        for (uint64_t before = 0; before <= steps; before += 1 + steps / 100)
            for (uint64_t times = 1; times <= 500; times += 1 + times / 8) {
                start();
                take_steps(before, MILLISECOND);
                work(times * steps * MILLISECOND);
                take_steps(steps - before, MILLISECOND);
                assert_true(axis_of_steps(loaded(), STEP_MARK, &axis));
            }
}

TEST(an_epoch_that_a_pause_skips_has_the_steps_that_came_before_it)
{
    start();
    take_steps(1003, MILLISECOND);
    work(5000 * MILLISECOND);
    take_steps(1000, MILLISECOND);
    assert_true(axis_of_steps(loaded(), STEP_MARK, &axis));
    for (uint32_t i = 1; i < header.sample_count; i++) {
        uint64_t first_skipped = (header.samples[i - 1].tick >> header.epoch_shift) + 1;
        assert_int_equal((uint64_t)axis.x[axis.point_of_epoch[first_skipped]], header.samples[i].steps);
    }
}

TEST(work_that_goes_on_after_the_marks_keeps_a_history_of_its_own)
{
    for (uint64_t times = 10; times <= 100000; times += 1 + times / 8) {
        start();
        take_steps(100, MILLISECOND);
        work_in_parts(times * 100 * MILLISECOND);
        assert_true(steps_ended_early(loaded()));
        assert_true(points_of_work(header.now.work_ns / 2, header.now.work_ns) >= MANY_RISES);
    }
}

TEST(steps_that_turn_slow_for_good_share_the_epochs_again)
{
    start();
    take_steps(100, MILLISECOND);
    take_steps(200, HOUR);
    assert_true(axis_of_steps(loaded(), STEP_MARK, &axis));
    assert_true(axis.count >= MLEAK_EPOCHS / 2);
    assert_false(steps_ended_early(loaded()));
}

TEST(a_long_start_and_millions_of_steps_do_not_overflow_the_ticks)
{
    const uint64_t steps = 4000000;
    start();
    work(48 * HOUR);
    take_steps(steps, MILLISECOND);
    assert_true(axis_of_steps(loaded(), STEP_MARK, &axis));
    /* Early steps have the larger share of the ticks, as that goes by the square root of their number. */
    assert_in_range((uint64_t)axis.x[axis.count / 2], steps * 20 / 100, steps * 55 / 100);
}

TEST(a_load_keeps_some_epochs_beside_many_marks)
{
    for (uint64_t steps = 10; steps <= 1000; steps += 1 + steps / 8) {
        start();
        work_in_parts(HOUR);
        take_steps(steps, MILLISECOND);
        assert_in_range(points_of_work(0, HOUR), 2, MLEAK_EPOCHS);
        assert_true(axis_of_steps(loaded(), STEP_MARK, &axis));
    }
}

TEST(a_short_training_after_a_long_load_keeps_its_steps)
{
    for (uint64_t load = MILLISECOND; load <= 48 * HOUR; load *= 3)
        for (uint64_t steps = 5; steps <= 1000; steps += 1 + steps / 2) {
            start();
            work_in_parts(load);
            take_found_steps(&header.now.backward_passes, steps, MILLISECOND);
            assert_true(axis_of_steps(loaded(), STEP_BACKWARD, &axis));
            assert_in_range(axis.count, MIN(steps / 2, 20), MOST_POINTS);
            if (load > steps * MILLISECOND)
                assert_in_range(points_of_work(0, load), 10, MLEAK_EPOCHS);
        }
}

TEST(a_burst_of_requests_before_a_long_idle_keeps_its_steps)
{
    for (uint64_t times = 1; times <= 100; times++) {
        start();
        work_in_parts(200 * MILLISECOND);
        take_found_steps(&header.now.requests, 200, MILLISECOND);
        uint64_t burst_ended = header.now.work_ns;
        work_in_parts(times * burst_ended);
        assert_true(axis_of_steps(loaded(), STEP_REQUEST, &axis));
        assert_in_range(axis.count, times <= 10 ? 8 : 4, MOST_POINTS);
        assert_in_range(points_of_work(burst_ended, header.now.work_ns), 10, MLEAK_EPOCHS);
    }
}

TEST(found_steps_take_no_ticks_once_there_are_marks)
{
    start();
    take_steps(10, MILLISECOND);
    uint64_t tick = header.now.tick;
    take_found_steps(&header.now.requests, 1000, 0);
    assert_int_equal(header.now.tick, tick);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_pause_leaves_the_steps_their_history_wherever_it_falls),
        cmocka_unit_test(an_epoch_that_a_pause_skips_has_the_steps_that_came_before_it),
        cmocka_unit_test(work_that_goes_on_after_the_marks_keeps_a_history_of_its_own),
        cmocka_unit_test(steps_that_turn_slow_for_good_share_the_epochs_again),
        cmocka_unit_test(a_long_start_and_millions_of_steps_do_not_overflow_the_ticks),
        cmocka_unit_test(a_load_keeps_some_epochs_beside_many_marks),
        cmocka_unit_test(a_short_training_after_a_long_load_keeps_its_steps),
        cmocka_unit_test(a_burst_of_requests_before_a_long_idle_keeps_its_steps),
        cmocka_unit_test(found_steps_take_no_ticks_once_there_are_marks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
