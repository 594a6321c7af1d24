/* Which keeper a snapshot speaks for, when the leak's line has other stacks too. */
#include "tests/reports/analysis/job.h"

#include <math.h>

enum { FILLED = 10, LEAKS_FROM = 40, SNAPSHOT = 70, WINDOW_MIB = 60, LEAK_MIB = 120 };

/* The same line, from another caller. */
static struct site *add_stack_of(const struct site *line)
{
    struct site *site = add_site(NULL);
    struct stack *stack = (struct stack *)users_line(site->stack);
    stack->frame = line->stack->frame;
    site->stack = stack;
    return site;
}

static struct seen_keeper keeper_at(struct path_step *variable, struct portion *holds)
{
    return (struct seen_keeper){.items = -1,
                                .bound = -1,
                                .unshown = -1,
                                .path = variable,
                                .length = 1,
                                .named = 1,
                                .holds = {holds, 1}};
}

TEST(a_window_is_no_part_of_the_leak_however_few_epochs_its_refilling_takes)
{
    for (int epochs = 2; epochs <= 20; epochs++) {
        struct image *image = start_job();
        add_steps(STEP_MARK, 0, END, 1000);
        struct site *fills = add_site(NULL), *refills = add_stack_of(fills), *leaks = add_stack_of(fills);
        /* An epoch's low is at its end for what falls, and at its start for what rises. */
        HOLD(fills, WINDOW_MIB * fmin(ramp(e, 0, FILLED), 1 - ramp(e + 1, FILLED, FILLED + epochs)));
        HOLD(refills, WINDOW_MIB * ramp(e, FILLED, FILLED + epochs));
        HOLD(leaks, LEAK_MIB * ramp(e, LEAKS_FROM, END));

        struct portion held[] = {{refills->id, .amount = WINDOW_MIB * MIB},
                                 {leaks->id, .amount = LEAK_MIB * MIB * ramp(SNAPSHOT, LEAKS_FROM, END)}};
        struct path_step window = {MLEAK_VIA_GLOBAL, "window", .scope = "__main__"};
        struct path_step kept = {MLEAK_VIA_GLOBAL, "kept", .scope = "__main__"};
        struct seen_keeper keepers[] = {keeper_at(&window, &held[0]), keeper_at(&kept, &held[1])};
        struct snapshot snapshot = {sample_at(SNAPSHOT)->wall_ns, {held, 2}, keepers, .keeper_count = 2};
        g_ptr_array_add(image->snapshots, &snapshot);

        const struct report *report = judge_job();
        assert_int_equal(report->findings->len, 1);
        const struct finding *finding = report->findings->pdata[0];
        assert_int_equal(finding->keepers->len, 1);
        assert_string_equal(((const struct keeper *)finding->keepers->pdata[0])->name, "kept");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_is_no_part_of_the_leak_however_few_epochs_its_refilling_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
