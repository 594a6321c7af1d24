#include "tests/heap/child.h"
#include "tests/unit.h"

static void pools_are_read(void **version)
{
    struct child *child = child_start_python(*version);
    static const enum malloc_kind kinds[] = {MALLOC_GLIBC, MALLOC_UNKNOWN};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        struct blocks *blocks = child_blocks(child, kinds[i], 0);
        assert_int_equal(blocks_know_malloc(blocks), kinds[i] == MALLOC_GLIBC);
        assert_all_found(blocks, child, "used");
        assert_all_visited(blocks, child, "used");
        assert_int_equal(count_found(blocks, child, "freed"), 0);
        blocks_close(blocks);
    }
    child_end(child);
}

#define ON(version)                                                       \
    {                                                                     \
        "pools_are_read_on_" version, pools_are_read, NULL, NULL, version \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {ON("3.7"),  ON("3.8"),  ON("3.9"),  ON("3.10"), ON("3.11"),
                                       ON("3.12"), ON("3.13"), ON("3.14"), ON("3.15")};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
