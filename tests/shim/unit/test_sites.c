#include "shim/clock/epochs.h"
#include "shim/sites/counters.h"
#include "shim/sites/names.h"
#include "shim/sites/sites.h"
#include "tests/shim/unit/fixture.h"

static struct site_index sites;
static struct epochs epochs;

static void take(struct mleak_site *site, int64_t bytes)
{
    site_exchange(site, (struct amount){0}, (struct amount){.bytes = bytes, .count = 1});
}

static void give_back(struct mleak_site *site, int64_t bytes)
{
    site_exchange(site, (struct amount){.bytes = bytes, .count = 1}, (struct amount){0});
}

static struct stack stack_at(uint64_t address)
{
    struct mleak_native_frame frame = {.address = address};
    return (struct stack){{capture_intern(MLEAK_RECORD_NATIVE_FRAME, &frame, sizeof frame)}, .depth = 1};
}

TEST(a_site_is_one_resource_and_one_stack_until_there_is_no_room)
{
    assert_true(site_index_start(&sites));
    struct stack here = stack_at(1), there = stack_at(2), late = stack_at(3);
    struct mleak_site *site = site_for(&sites, MLEAK_HEAP, 0, &here, 0);
    assert_ptr_not_equal(site_for(&sites, MLEAK_HEAP, 0, &there, 0), site);
    assert_ptr_not_equal(site_for(&sites, MLEAK_FD, 0, &here, 0), site);
    fill_capture();
    assert_ptr_equal(site_for(&sites, MLEAK_HEAP, 0, &here, 0), site);
    site = site_for(&sites, MLEAK_FD, 0, &late, 0);
    assert_true(site->flags & MLEAK_SITE_OVERFLOW);
    assert_int_equal(site->resource, MLEAK_FD);
}

TEST(history_has_what_survived_and_no_temporaries)
{
    enum { STEPS = 100000, KEPT = 8, TEMPORARY = 100 * MIB };
    epochs_start(&epochs);
    struct mleak_site *growing = new_site(MLEAK_HEAP), *busy = new_site(MLEAK_HEAP);
    for (int step = 0; step < STEPS; step++) {
        take(growing, KEPT);
        take(growing, TEMPORARY);
        take(busy, TEMPORARY);
        give_back(growing, TEMPORARY);
        give_back(busy, TEMPORARY);
        epochs_add_work(&epochs, TICK_NS);
    }
    assert_int_equal(busy->history, 0);
    const struct mleak_history *history = RECORD(history, growing->history);
    struct mleak_level lows[MLEAK_EPOCHS];
    size_t closed = (STEPS - 1) >> capture->epoch_shift;
    mleak_resample(history->points, history->count, capture->epoch_shift, lows, closed);
    assert_in_range(history->count, closed - 1, 2 * MLEAK_EPOCHS);
    for (size_t epoch = 0; epoch < closed; epoch++)
        assert_int_equal((uint64_t)lows[epoch].bytes, KEPT * (epoch << capture->epoch_shift));
}

TEST(a_site_remembers_what_it_held_at_the_peak)
{
    struct mleak_site *first = new_site(MLEAK_HEAP), *second = new_site(MLEAK_HEAP);
    take(first, 100);
    take(second, 30);
    give_back(first, 100);
    take(second, 50);
    assert_int_equal(capture->totals[MLEAK_HEAP].peak, 130);
    assert_int_equal(first->bytes_at_peak, 100);
    assert_int_equal(second->bytes_at_peak, 30);
    assert_true(totals_are_sound());
    second->bytes++;
    assert_false(totals_are_sound());
}

TEST(teardown_does_not_change_what_the_work_held)
{
    struct mleak_site *site = new_site(MLEAK_HEAP);
    take(site, 100);
    take(site, 20);
    capture->flags |= MLEAK_IMAGE_WORK_ENDED;
    give_back(site, 100);
    give_back(site, 20);
    assert_true(site->flags & MLEAK_SITE_FROZEN);
    assert_int_equal(site->held_bytes, 120);
    assert_int_equal(site->bytes, 0);
}

TEST(names_keep_the_first_the_latest_and_what_all_share)
{
    const char *const given[] = {"shard-10.bin", "shard-11.bin", "shard-2.bin", "shard-130.bin"};
    struct mleak_site *site = new_site(MLEAK_FD);
    for (size_t i = 0; i < COUNT_OF(given); i++)
        site_add_name(site, given[i]);
    const struct mleak_names *names = RECORD(names, site->names);
    assert_int_equal(names->common_prefix, strlen("shard-"));
    assert_int_equal(names->common_suffix, strlen(".bin"));
    assert_string_equal(names->examples[0], given[0]);
    assert_string_equal(names->examples[1], given[3]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CAPTURE(a_site_is_one_resource_and_one_stack_until_there_is_no_room),
        WITH_CAPTURE(history_has_what_survived_and_no_temporaries),
        WITH_CAPTURE(a_site_remembers_what_it_held_at_the_peak),
        WITH_CAPTURE(teardown_does_not_change_what_the_work_held),
        WITH_CAPTURE(names_keep_the_first_the_latest_and_what_all_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
