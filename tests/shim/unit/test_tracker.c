#include "shim/tracker/blocks.h"
#include "shim/tracker/events.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/pool_blocks.h"
#include "shim/tracker/state.h"
#include "shim/tracker/tracker.h"
#include "tests/shim/unit/fixture.h"

#include <errno.h>
#include <math.h>

static void *const BLOCK = (void *)0x10000, *const MOVED = (void *)0x900000;

static void start(void)
{
    kernel.wall_ns++;
    assert_true(tracker_prepare(capture_folder) && tracker_start());
}

static int64_t heap_bytes(void)
{
    return capture->totals[MLEAK_HEAP].bytes;
}

TEST(hooks_get_in_only_between_start_and_stop_and_never_twice)
{
    assert_true(tracker_prepare(capture_folder));
    assert_false(tracker_enter());
    assert_true(tracker_start());
    errno = EDOM;
    assert_true(tracker_enter());
    assert_false(tracker_enter());
    errno = 0;
    tracker_leave();
    assert_int_equal(errno, EDOM);
    tracker_stop();
    assert_false(tracker_enter());
}

TEST(a_new_recording_has_none_of_the_last_ones_blocks)
{
    start();
    block_allocated(BLOCK, MIB, NULL, 0);
    assert_int_equal(heap_bytes(), MIB);
    start();
    assert_false(live_may_have_block(BLOCK));
    block_release(BLOCK);
    assert_int_equal(heap_bytes(), 0);
}

TEST(a_block_follows_a_resize_and_survives_one_that_fails)
{
    start();
    block_allocated(BLOCK, MIB, NULL, 0);
    struct resize resize;
    assert_true(resize_begin(&resize, BLOCK, 3 * MIB));
    resize_failed(&resize, 0);
    assert_true(resize_begin(&resize, BLOCK, 2 * MIB));
    resize_end(&resize, MOVED, 2 * MIB, NULL, 0);
    block_release(BLOCK);
    assert_int_equal(heap_bytes(), 2 * MIB);
    block_release(MOVED);
    assert_int_equal(heap_bytes(), 0);
}

TEST(sampled_blocks_add_up_to_the_truth_within_their_own_error)
{
    enum { BLOCKS = 2000000, SIZE = 48 };
    start();
    sampler_record_exactly(&tracker.sampler, false);
    for (uintptr_t i = 1; i <= BLOCKS; i++) {
        compute(100);
        block_offered((void *)(i * SIZE), SIZE, NULL);
    }
    double variance = 0;
    for (const struct mleak_site *site = NULL; (site = capture_next(MLEAK_RECORD_SITE, site));)
        variance += site->variance;
    assert_in_range(tracker.live.count, 100, BLOCKS / 100);
    assert_true(fabs((double)heap_bytes() - BLOCKS * SIZE) < 3 * sqrt(variance));
    assert_true(sqrt(variance) < 0.05 * BLOCKS * SIZE);
}

TEST(a_pools_segment_is_not_counted_beside_its_blocks)
{
    start();
    block_allocated(BLOCK, 4 * MIB, NULL, 0);
    unsigned id = pool_named("cache", MLEAK_HEAP, -1, 0);
    assert_true(tracker_enter());
    pool_add_block(id, (uintptr_t)BLOCK, MIB);
    tracker_leave();
    assert_int_equal(heap_bytes(), MIB);
    assert_int_equal(pool_record(&tracker.pools, id)->reserved, 4 * MIB);
}

/* Returns for how many seconds, of those given, the activity is set aside. */
static int seconds_set_aside(enum activity activity, int seconds)
{
    enum { EVENTS_PER_SECOND = 20 };
    int set_aside = 0;
    for (int event = 0; event < seconds * EVENTS_PER_SECOND; event++) {
        compute(SECOND / EVENTS_PER_SECOND);
        set_aside += tracker_observe(activity);
    }
    return set_aside / EVENTS_PER_SECOND;
}

TEST(an_import_is_start_up_until_it_is_long_enough_to_be_the_job)
{
    start();
    assert_int_equal(seconds_set_aside(IMPORTING, 30), 30);
    assert_int_equal(capture->now.work_ns / SECOND, 0);
    assert_int_equal(seconds_set_aside(IMPORTING_OWN_CODE, 30), 10);
    assert_int_equal(capture->now.work_ns / SECOND, 20);
    tracker_step();
    assert_int_equal(seconds_set_aside(IMPORTING, 5), 0);
}

TEST(no_work_or_step_counts_after_the_end)
{
    start();
    compute(SECOND);
    tracker_end_work();
    compute(SECOND);
    tracker_step();
    assert_int_equal(capture->now.work_ns, SECOND);
    assert_int_equal(capture->now.steps, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CAPTURE(hooks_get_in_only_between_start_and_stop_and_never_twice),
        WITH_CAPTURE(a_new_recording_has_none_of_the_last_ones_blocks),
        WITH_CAPTURE(a_block_follows_a_resize_and_survives_one_that_fails),
        WITH_CAPTURE(sampled_blocks_add_up_to_the_truth_within_their_own_error),
        WITH_CAPTURE(a_pools_segment_is_not_counted_beside_its_blocks),
        WITH_CAPTURE(an_import_is_start_up_until_it_is_long_enough_to_be_the_job),
        WITH_CAPTURE(no_work_or_step_counts_after_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
