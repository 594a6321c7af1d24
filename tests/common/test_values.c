#include "common/values.h"
#include "tests/unit.h"

TEST(sizes_are_read_as_people_type_them)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } sizes[] = {{"4096", 4096},    {"1MiB", 1 << 20}, {" 1 mb ", 1 << 20}, {"1.5G", 3 << 29},
                 {"512k", 1 << 19}, {".5KB", 512},     {"10 B", 10},        {"2T", (uint64_t)2 << 40}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        uint64_t bytes = 0;
        assert_true(parse_size(sizes[i].text, &bytes));
        assert_int_equal(bytes, sizes[i].bytes);
    }
}

TEST(nonsense_is_refused_and_changes_nothing)
{
    static const char *const texts[] = {"", "MiB", "-1", "0", "1,5G", "1 MiB 2", "1x", "1e3", "99999999999T"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        uint64_t value = 7;
        assert_false(parse_size(texts[i], &value) || parse_count(texts[i], &value));
        assert_int_equal(value, 7);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sizes_are_read_as_people_type_them),
                                       cmocka_unit_test(nonsense_is_refused_and_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
