/* Which histories of a compiler's sites amount to compiling again and again. */
#include "tests/reports/analysis/job.h"

static struct site *add_compiling(const struct loop *loop)
{
    static const char file[] = "/site-packages/torch/_dynamo/convert_frame.py";
    static const struct frame frame = {.python = true, .function = "_compile", .file = file, .path = file};
    static struct stack stack;
    struct site *site = add_site(loop);
    stack = (struct stack){.frame = &frame, .caller = site->stack};
    site->stack = &stack;
    return site;
}

static enum cause cause_of_only(GPtrArray *findings)
{
    assert_int_equal(findings->len, 1);
    return ((struct finding *)findings->pdata[0])->cause;
}

TEST(growth_with_the_turns_is_recompilation_though_a_temporary_tops_it)
{
    start_job();
    struct site *site = add_compiling(add_training(0, END, 500));
    HOLD(site, 10 * ramp(e, 0, END) + (e == 3 ? 100 : 0));
    assert_int_equal(cause_of_only(judge_job()->findings), CAUSE_TORCH_RECOMPILATION);
}

TEST(one_long_compilation_is_none_however_steadily_it_grows)
{
    start_job();
    struct site *site = add_compiling(NULL);
    add_training(60, END, 500);
    HOLD(site, 100 * ramp(e, 0, 55));
    assert_int_equal(cause_of_only(judge_job()->accumulations), CAUSE_NONE);
}

TEST(recompilation_that_stops_is_an_accumulation_with_that_cause)
{
    start_job();
    struct site *site = add_compiling(add_training(0, END, 500));
    HOLD(site, 100 * ramp(e, 0, 30));
    assert_int_equal(cause_of_only(judge_job()->accumulations), CAUSE_TORCH_RECOMPILATION);
}

TEST(a_few_compilations_far_apart_are_none)
{
    start_job();
    struct site *site = add_compiling(add_training(0, END, 500));
    HOLD(site, 40 * ((e > 1) + (e > 10) + (e > 30)));
    assert_int_equal(cause_of_only(judge_job()->accumulations), CAUSE_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(growth_with_the_turns_is_recompilation_though_a_temporary_tops_it),
        cmocka_unit_test(one_long_compilation_is_none_however_steadily_it_grows),
        cmocka_unit_test(recompilation_that_stops_is_an_accumulation_with_that_cause),
        cmocka_unit_test(a_few_compilations_far_apart_are_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
