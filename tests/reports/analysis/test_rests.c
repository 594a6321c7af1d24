/* Growth around the shim's rests. */
#include "tests/reports/analysis/job.h"

#include <math.h>

enum { WAKES = 80, TOOTH = 20, TOOTH_MIB = 10 };

static const struct loop *start_resting_job(int from, int until)
{
    start_job()->resting_margin = (TOOTH_MIB + 1) * MIB;
    for (int epoch = from; epoch <= END; epoch++)
        sample_at(epoch)->rested_ns = sample_at(MIN(epoch, until))->work_ns - sample_at(from)->work_ns;
    add_steps(STEP_BACKWARD, 0, END, 1000);
    return add_training(0, END, 1000);
}

#define ADD_TO_TOTAL(mib)          \
    for (int e = 0; e <= END; e++) \
    sample_at(e)->in_small_blocks += (uint64_t)(MIB * (mib))

TEST(the_first_tooth_after_a_rest_is_no_leak)
{
    add_growth(start_resting_job(1, WAKES), WAKES, END, TOOTH_MIB);
    ADD_TO_TOTAL(TOOTH_MIB * ramp(e % TOOTH, 0, TOOTH));
    EXPECT("nothing");
}

TEST(the_same_curve_is_one_if_it_adds_to_the_total)
{
    add_growth(start_resting_job(1, WAKES), WAKES, END, TOOTH_MIB);
    ADD_TO_TOTAL(TOOTH_MIB * (ramp(e % 4, 0, 4) + ramp(e, WAKES, END)));
    EXPECT("leak per backward");
}

TEST(large_blocks_need_no_total_to_bear_them_out)
{
    struct site *site = add_site(start_resting_job(1, WAKES));
    HOLD_BLOCKS(site, floor(TOOTH_MIB * ramp(e, WAKES, END)), floor(TOOTH_MIB * ramp(e, WAKES, END)));
    EXPECT("leak per backward");
}

TEST(nor_does_a_line_that_was_recorded_through_the_rest)
{
    add_growth(start_resting_job(1, WAKES), 0, END, TOOTH_MIB / 2.0);
    EXPECT("leak per backward");
}

TEST(the_rate_leaves_out_a_rest_in_which_the_line_grew_unseen)
{
    struct site *site = add_site(start_resting_job(5, 25));
    HOLD(site, 5 * ramp(e, 0, 5) + 75 * ramp(e, 25, END));
    const struct finding *leak = judge_job()->findings->pdata[0];
    assert_true(fabs(leak->per_second / MIB - 1) < 0.02);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_tooth_after_a_rest_is_no_leak),
        cmocka_unit_test(the_same_curve_is_one_if_it_adds_to_the_total),
        cmocka_unit_test(large_blocks_need_no_total_to_bear_them_out),
        cmocka_unit_test(nor_does_a_line_that_was_recorded_through_the_rest),
        cmocka_unit_test(the_rate_leaves_out_a_rest_in_which_the_line_grew_unseen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
