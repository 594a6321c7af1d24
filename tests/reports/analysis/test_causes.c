/* What is judged by something other than a site's own curve: resident memory, and the search for lost blocks.
 */
#include "tests/reports/analysis/job.h"

#include <math.h>

TEST(what_nothing_points_to_is_a_leak_even_if_it_was_loaded)
{
    start_job();
    add_training(50, END, 500);
    struct site *site = add_growth(NULL, 0, 40, 100);
    EXPECT("loaded");
    site->lost_bytes = site->held.bytes;
    site->lost_count = site->lost_samples = 1600;
    EXPECT("leak");
}

TEST(an_estimate_of_what_was_lost_takes_eight_samples)
{
    start_job();
    struct site *site = add_growth(NULL, 0, 1, 2);
    site->lost_bytes = site->held.bytes;
    site->lost_count = 1000;
    site->lost_samples = 7;
    EXPECT("nothing");
    site->lost_samples = 8;
    EXPECT("leak");
}

/* An arena that takes a block as large as all that it has, whenever that is full. */
static void start_with_arena(double first_mib, double used_mib, int until)
{
    start_job();
    struct site *site = add_site(NULL);
    for (int e = 0; e <= END; e++) {
        double used = used_mib * ramp(e, 0, until), doublings = ceil(log2(fmax(used / first_mib, 1)));
        hold(site, e, first_mib * exp2(doublings), 1 + doublings);
        sample_at(e)->memory.anonymous = (float)(used * MIB);
        sample_at(e)->memory.heap_used = (float)site->held.bytes;
    }
}

TEST(a_doubling_arena_is_judged_by_what_is_resident)
{
    start_with_arena(1, 1000, END); /* it last doubled halfway through */
    EXPECT("leak");
    start_with_arena(1, 1000, 55);
    EXPECT("stopped");
}

TEST(an_arena_must_have_doubled_four_times)
{
    start_with_arena(128, 1000, END);
    EXPECT("stopped");
    start_with_arena(64, 1000, END);
    EXPECT("leak");
}

/* One call of the user's makes five buffers, each as large as all before it, which the job then fills.
 * `makers` lines of a library take turns at it. */
static void start_with_buffers(int makers)
{
    start_job();
    const struct stack *call = users_line(NULL), *lines[5];
    for (int i = 0; i < 5; i++) {
        struct site *site = add_site(NULL);
        site->stack = lines[i] = i < makers ? librarys_line(call, 0) : lines[i - makers];
        double mib = 64 * exp2(MAX(i - 1, 0));
        for (int e = 0; e <= END; e++)
            hold(site, e, e >= 10 * i ? mib : 0, e >= 10 * i);
    }
    ADD_MEMORY(anonymous, 1000 * ramp(e, 0, END));
    ADD_MEMORY(heap_used, 64 * exp2(MIN(e / 10, 4)));
}

TEST(what_doubles_must_come_from_the_same_code)
{
    start_with_buffers(1);
    EXPECT("leak");
    start_with_buffers(5);
    EXPECT("stopped");
}

TEST(resident_memory_must_rise_four_times)
{
    start_job();
    ADD_MEMORY(anonymous, 100 * floor(e * 3.0 / END));
    EXPECT("nothing");
    start_job();
    ADD_MEMORY(anonymous, 100 * floor(e * 4.0 / END));
    EXPECT("untracked");
}

/* The allocator retains a further MiB in each epoch, while a site gathers `mib` in the first half. */
static void start_with_waste(double mib)
{
    start_job();
    ADD_MEMORY(anonymous, e);
    ADD_MEMORY(heap_retained, e);
    add_growth(NULL, 10, 50, mib);
}

TEST(memory_that_is_held_is_no_fragmentation)
{
    start_with_waste(0);
    EXPECT("fragmentation");
    start_with_waste(24);
    EXPECT("fragmentation, stopped");
    start_with_waste(26);
    EXPECT("stopped");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_nothing_points_to_is_a_leak_even_if_it_was_loaded),
        cmocka_unit_test(an_estimate_of_what_was_lost_takes_eight_samples),
        cmocka_unit_test(a_doubling_arena_is_judged_by_what_is_resident),
        cmocka_unit_test(an_arena_must_have_doubled_four_times),
        cmocka_unit_test(what_doubles_must_come_from_the_same_code),
        cmocka_unit_test(resident_memory_must_rise_four_times),
        cmocka_unit_test(memory_that_is_held_is_no_fragmentation)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
