#include "shim/gauges/gauges.h"
#include "tests/shim/unit/fixture.h"

#include <sys/mman.h>

static struct work_clock work;
static struct range_table ranges;
static struct shm_table shm;
static struct gauges gauges;

static void start(void)
{
    ranges = (struct range_table){0};
    work_clock_start(&work);
    gauges_start(&gauges, &work, &ranges, &shm);
}

static void pass(uint64_t work_ns, uint64_t idle_ns)
{
    compute(work_ns);
    kernel.wall_ns += idle_ns;
    work_clock_note_event(&work);
    work_clock_run(&work);
}

TEST(a_reading_is_due_in_each_epoch_and_after_a_gap_until_the_work_ends)
{
    start();
    assert_true(gauges_are_due(&gauges, false));
    gauges_read(&gauges, NULL);
    assert_false(gauges_are_due(&gauges, false));
    assert_true(gauges_are_due(&gauges, true));
    pass(MILLISECOND, 0);
    assert_true(gauges_are_due(&gauges, false));
    gauges_claim(&gauges);
    assert_false(gauges_are_due(&gauges, true));
    pass(0, SECOND);
    assert_true(gauges_are_due(&gauges, false));
    capture->flags |= MLEAK_IMAGE_WORK_ENDED;
    assert_false(gauges_are_due(&gauges, false));
}

TEST(a_dear_reading_puts_off_the_next_until_it_is_a_hundredth_of_the_time)
{
    start();
    gauges_read(&gauges, &(struct heap_statistics){true, 300, 40, .cost_ns = SECOND});
    assert_int_equal((int)capture->samples[0].memory.heap_retained, 40);
    pass(90 * SECOND, 0);
    assert_false(gauges_are_due(&gauges, false));
    pass(10 * SECOND, 0);
    assert_true(gauges_are_due(&gauges, false));
}

TEST(a_sample_says_how_old_its_readings_are)
{
    start();
    pass(SECOND, 0);
    gauges_read(&gauges, &(struct heap_statistics){.known = true});
    pass(SECOND, 0);
    gauges_read(&gauges, NULL);
    pass(SECOND, 0);
    const struct mleak_sample *last = &capture->samples[capture->sample_count - 1];
    assert_int_equal(last[-1].memory_read_ns, 2 * SECOND);
    assert_int_equal(last->memory_read_ns, 2 * SECOND);
    assert_int_equal(last->heap_read_ns, SECOND);
    assert_int_equal(last->wall_ns, 3 * SECOND);
}

TEST(only_the_used_part_of_a_large_mapping_is_charged)
{
    enum { SIZE = 64 * MIB, USED = 8 * MIB, HUGE_PAGE = 2 * MIB, FLAGS = MAP_PRIVATE | MAP_ANONYMOUS };
    start();
    char *pool = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, FLAGS, -1, 0);
    struct mleak_site *site = new_site(MLEAK_MAPPING);
    ranges_add(&ranges, site, (uintptr_t)pool, SIZE, PROT_READ | PROT_WRITE, FLAGS);
    memset(pool, 1, USED);
    assert_int_equal(site->bytes, 0);
    gauges_read(&gauges, NULL);
    assert_in_range(site->bytes, USED, USED + HUGE_PAGE);
    assert_int_equal(site->bytes + site->reserved, SIZE);
    assert_true(capture->now.memory.anonymous >= USED);
    munmap(pool, SIZE);
}

static int times_listed(const char *name)
{
    int listed = 0;
    for (const struct mleak_library *library = NULL; (library = capture_next(MLEAK_RECORD_LIBRARY, library));)
        listed += strstr(RECORD(string, library->path)->text, name) != NULL;
    return listed;
}

TEST(each_loaded_library_is_listed_once)
{
    start();
    gauges_read_last(&gauges);
    gauges_read_last(&gauges);
    assert_int_equal(times_listed("/libcmocka"), 1);
}

/* Whether a survey is made, a minute after the last. */
static bool surveys(int64_t code_kib, bool force)
{
    int before = times_listed("/libcmocka");
    pass(60 * SECOND, 0);
    gauges.libraries.seen = (struct map){0};
    libraries_survey(&gauges.libraries, code_kib, force);
    return times_listed("/libcmocka") > before;
}

TEST(libraries_are_surveyed_again_only_if_they_may_have_changed)
{
    start();
    assert_true(surveys(100, false));
    assert_false(surveys(100, false));
    assert_true(surveys(100, true));
    assert_true(surveys(104, false));
    assert_true(surveys(-1, false));
    assert_true(surveys(-1, false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CAPTURE(a_reading_is_due_in_each_epoch_and_after_a_gap_until_the_work_ends),
        WITH_CAPTURE(a_dear_reading_puts_off_the_next_until_it_is_a_hundredth_of_the_time),
        WITH_CAPTURE(a_sample_says_how_old_its_readings_are),
        WITH_CAPTURE(only_the_used_part_of_a_large_mapping_is_charged),
        WITH_CAPTURE(each_loaded_library_is_listed_once),
        WITH_CAPTURE(libraries_are_surveyed_again_only_if_they_may_have_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
