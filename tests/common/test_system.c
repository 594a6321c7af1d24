#include "common/system.h"
#include "tests/unit.h"

TEST(a_process_lives_whatever_its_name)
{
    assert_false(stat_shows_an_end("7 (train) R 1 7 7 0 -1 4194304 98"));
    assert_false(stat_shows_an_end("7 (a) Z 4 4) D 1 7 7 0 -1 4194368 98"));
    assert_int_not_equal(process_start_time(0), 0);
}

/* Its pipes close well before it becomes a zombie, so whoever read them may already be asking. */
TEST(a_process_has_ended_once_it_begins_to_exit)
{
    assert_true(stat_shows_an_end("7 (train) D 1 7 7 0 -1 4195340 98"));
    assert_true(stat_shows_an_end("7 (train) R 1 7 7 0 -1 4195340 98"));
}

TEST(a_zombie_has_ended_where_flags_are_not_shown)
{
    assert_true(stat_shows_an_end("7 (train) Z 1 7 7 0 0 0 0"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_process_lives_whatever_its_name),
                                       cmocka_unit_test(a_process_has_ended_once_it_begins_to_exit),
                                       cmocka_unit_test(a_zombie_has_ended_where_flags_are_not_shown)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
