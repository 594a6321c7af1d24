#include "tests/shim/unit/fixture.h"

TEST(equal_strings_and_frames_are_stored_once)
{
    mleak_ref name = capture_string("train", 5);
    assert_int_equal(capture_string("training", 5), name);
    assert_int_not_equal(capture_string("training", 8), name);
    assert_string_equal(RECORD(string, name)->text, "train");
    struct mleak_python_frame frame = {.function = name, .file = name, .line = 1};
    mleak_ref first = capture_intern(MLEAK_RECORD_PYTHON_FRAME, &frame, sizeof frame);
    uint64_t length = capture->length;
    assert_int_equal(capture_intern(MLEAK_RECORD_PYTHON_FRAME, &frame, sizeof frame), first);
    assert_int_equal(capture->length, length);
}

TEST(records_of_one_type_are_found_in_order)
{
    assert_null(capture_next(MLEAK_RECORD_SITE, NULL));
    const struct mleak_site *first = new_site(MLEAK_HEAP);
    capture_string("between", 7);
    const struct mleak_site *second = new_site(MLEAK_FD);
    assert_ptr_equal(capture_next(MLEAK_RECORD_SITE, NULL), first);
    assert_ptr_equal(capture_next(MLEAK_RECORD_SITE, first), second);
    assert_null(capture_next(MLEAK_RECORD_SITE, second));
}

TEST(a_full_capture_says_so_and_still_takes_an_urgent_record)
{
    fill_capture();
    assert_true(capture->losses & 1u << MLEAK_LOSS_CAPTURE_FULL);
    struct mleak_outcome outcome = {.pid = 7};
    assert_int_equal(capture_append(MLEAK_RECORD_OUTCOME, &outcome, sizeof outcome, sizeof outcome), 0);
    mleak_ref urgent = capture_append_urgent(MLEAK_RECORD_OUTCOME, &outcome, sizeof outcome);
    assert_int_equal(RECORD(outcome, urgent)->pid, 7);
    assert_in_range(capture->length, CAPTURE_LIMIT - 2048, CAPTURE_LIMIT);
}

TEST(the_checksum_covers_the_last_record)
{
    struct mleak_site *site = new_site(MLEAK_HEAP);
    assert_true(capture_publish());
    capture_seal();
    assert_int_equal(capture->checksum, mleak_checksum(capture));
    site->bytes_at_peak++;
    assert_int_not_equal(capture->checksum, mleak_checksum(capture));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CAPTURE(equal_strings_and_frames_are_stored_once),
        WITH_CAPTURE(records_of_one_type_are_found_in_order),
        WITH_CAPTURE(a_full_capture_says_so_and_still_takes_an_urgent_record),
        WITH_CAPTURE(the_checksum_covers_the_last_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
