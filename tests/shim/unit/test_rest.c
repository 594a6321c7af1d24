#include "shim/base/options.h"
#include "shim/sites/growth.h"
#include "shim/tracker/attribution.h"
#include "shim/tracker/events.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/state.h"
#include "shim/tracker/tracker.h"
#include "tests/shim/unit/fixture.h"

#define READING_NS (10 * MILLISECOND)

static void start(void)
{
    options.rest = true;
    assert_true(tracker_prepare(capture_folder) && tracker_start() && tracker_enter());
}

/* The totals are level throughout. */
static void work_until(uint64_t ns)
{
    while (capture->now.work_ns < ns) {
        compute(READING_NS);
        tracker_tick();
        tracker.rest.blocks_seen++;
        rest_note_reading(&tracker.rest, &(struct heap_statistics){.known = true, .used = MIB});
    }
}

static void expect_rest_from(uint64_t ns)
{
    work_until(ns - READING_NS);
    assert_false(is_resting(&tracker.rest));
    work_until(ns + READING_NS);
    assert_true(is_resting(&tracker.rest));
}

static void grow_at(uint64_t ns)
{
    work_until(ns);
    growth_heights++;
}

TEST(a_level_job_rests_after_a_second)
{
    start();
    expect_rest_from(SECOND);
    tracker_leave();
}

TEST(what_the_first_step_builds_puts_off_the_rest_by_that_step_alone)
{
    start();
    grow_at(50 * MILLISECOND);
    expect_rest_from(SECOND + 50 * MILLISECOND);
    tracker_leave();
}

TEST(growth_keeps_it_awake_for_twice_as_long_as_the_level_lasted)
{
    start();
    grow_at(50 * MILLISECOND);
    grow_at(4500 * MILLISECOND - READING_NS); /* the totals are first read after half a second */
    assert_true(is_resting(&tracker.rest));
    expect_rest_from(12500 * MILLISECOND);
    tracker_leave();
}

TEST(a_backward_pass_serves_as_a_glance)
{
    start();
    work_until(2 * SECOND);
    assert_true(rest_wants_glance(&tracker.rest));
    tracker_backward_pass();
    assert_false(rest_wants_glance(&tracker.rest));
    work_until(2 * SECOND + 2 * READING_NS);
    assert_true(rest_wants_glance(&tracker.rest));
    tracker_glance();
    assert_false(rest_wants_glance(&tracker.rest));
    tracker_leave();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CAPTURE(a_level_job_rests_after_a_second),
        WITH_CAPTURE(what_the_first_step_builds_puts_off_the_rest_by_that_step_alone),
        WITH_CAPTURE(growth_keeps_it_awake_for_twice_as_long_as_the_level_lasted),
        WITH_CAPTURE(a_backward_pass_serves_as_a_glance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
