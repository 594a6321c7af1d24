#include "shim/stack/stack.h"
#include "shim/stack/unwind_rule.h"
#include "tests/shim/unit/fixture.h"

struct seen {
    uint64_t fingerprint;
    size_t depth;
    mleak_ref record;
};

static struct seen look(void)
{
    assert_int_equal(stack_begin(false), WORKING);
    uint64_t fingerprint = stack_fingerprint();
    const struct stack *stack = stack_whole();
    return (struct seen){fingerprint, stack->depth, stack_record(stack)};
}

/* This program holds the shim's code, so its own frames are left out of a stack. libc's are kept. */
static int look_from_libc(const void *seen, const void *unused)
{
    (void)unused;
    *(struct seen *)seen = look();
    return 0;
}

void *search_in_libc(const void *, const void *, size_t, size_t,
                     int (*)(const void *, const void *)) __asm__("bsearch");

static int look_from_libc_twice(const void *seen, const void *unused)
{
    return !search_in_libc(seen, unused, 1, 1, look_from_libc);
}

TEST(a_stack_is_recorded_once_and_another_caller_makes_another)
{
    modules_start();
    assert_true(unwind_rules_start());
    stacks_start();
    struct seen seen[3];
    for (volatile int i = 0; i < 3; i++)
        search_in_libc(&seen[i], seen, 1, 1, i == 1 ? look_from_libc_twice : look_from_libc);
    assert_true(seen[0].record);
    assert_int_equal(seen[2].record, seen[0].record);
    assert_int_equal(seen[2].fingerprint, seen[0].fingerprint);
    assert_int_equal(seen[1].depth, seen[0].depth + 1);
    assert_int_not_equal(seen[1].fingerprint, seen[0].fingerprint);
    const struct mleak_stack *deeper = RECORD(stack, seen[1].record);
    assert_int_equal(deeper->caller, seen[0].record);
    const struct mleak_module *module = RECORD(module, RECORD(native_frame, deeper->frame)->module);
    assert_non_null(strstr(RECORD(string, module->path)->text, "/libc"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CAPTURE(a_stack_is_recorded_once_and_another_caller_makes_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
