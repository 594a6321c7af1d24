/* What can be checked without a server. Nothing here opens a connection: the URLs are only strings. */
#include "tests/unit.h"

#include "io/remote/auth/aws.h"
#include "io/remote/base/budget.h"
#include "io/remote/store/upload.h"

#include <string.h>

enum { MIB = 1 << 20 };

/* The linker gives the library this clock in place of its own. */
static int64_t test_time_ms = 1;
int64_t test_now_ms(void) __asm__("__wrap_now_ms");
int64_t test_now_ms(void)
{
    return test_time_ms;
}

static void expect_url(const char *path, const char *endpoint, const char *region, const char *expected)
{
    struct location at;
    struct text url = {0};
    size_t host_start, path_start;
    assert_int_equal(locate(path, &at, NULL), MLEAK_IO_OK);
    add_url(&url, &at, at.key, endpoint, region, false, &host_start, &path_start);
    assert_string_equal(url.data, expected);
    assert_int_equal(url.data[host_start - 1], '/');
    assert_ptr_equal(url.data + path_start, strchr(url.data + host_start, '/'));
    text_free(&url);
}

TEST(urls_follow_the_provider)
{
    expect_url("s3://data/a b+c", "", "eu-west-1", "https://data.s3.eu-west-1.amazonaws.com/a%20b%2Bc");
    expect_url("s3://data", "", "cn-north-1", "https://data.s3.cn-north-1.amazonaws.com.cn/");
    expect_url("s3://my.data/x/", "", "us-east-1", "https://s3.us-east-1.amazonaws.com/my.data/x");
    expect_url("gs://data/x/y?", "", "", "https://storage.googleapis.com/data/x/y%3F");
    expect_url("s3://data/x", "http://127.0.0.1:9/base", "auto", "http://127.0.0.1:9/base/data/x");
}

TEST(no_other_scheme_is_taken_for_a_store)
{
    const char *paths[] = {"az://data/x", "s3a://data/x", "s://data/x", "data/x"};
    struct location at;
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        assert_int_equal(locate(paths[i], &at, NULL), MLEAK_IO_UNIMPLEMENTED);
}

TEST(a_bucket_cannot_change_the_host)
{
    const char *paths[] = {"s3://a@b/x", "s3://a:1/x", "s3://a#/x", "s3://a?/x",
                           "s3:///x",    "gs://../x",  "gs://"};
    struct location at;
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        assert_int_equal(locate(paths[i], &at, NULL), MLEAK_IO_INVALID_ARGUMENT);
}

TEST(plain_http_is_private_only_on_loopback)
{
    assert_true(url_is_private("https://example.invalid/token"));
    assert_true(url_is_private("http://127.0.0.1:8080/token"));
    assert_true(url_is_private("http://localhost"));
    assert_true(url_is_private("http://[::1]:1"));
    assert_false(url_is_private("http://example.invalid/127.0.0.1"));
    assert_false(url_is_private("http://127.0.0.1.example.invalid"));
    assert_false(url_is_private("http://127.0.0.1:1@example.invalid"));
    assert_false(url_is_private("ftp://127.0.0.1"));
}

/* The well-known example of Signature Version 4 for S3, with its made-up keys. */
TEST(the_signature_matches_the_published_one)
{
    static const char empty[] = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    static struct account account;
    assert_null(load_libraries());
    assert_true(aws_set_keys(&account, "EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", NULL));
    struct header headers[] = {{"host", "examplebucket.s3.amazonaws.com"},
                               {"range", "bytes=0-9"},
                               {"x-amz-content-sha256", empty},
                               {"x-amz-date", "20130524T000000Z"}};
    struct canonical_request message = {"GET", "/test.txt",        "",         headers, 4,
                                        empty, "20130524T000000Z", "us-east-1"};
    struct text authorization = {0};
    assert_true(aws_sign(&account, &message, &authorization));
    assert_string_equal(strstr(authorization.data, "Signature="),
                        "Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
    text_free(&authorization);
}

TEST(parts_stay_legal_up_to_the_largest_object)
{
    uint64_t total = 0;
    for (struct upload upload = {0}; upload.parts < 10000; upload.parts++) {
        assert_in_range(upload_part_size(&upload), SMALLEST_PART, (uint64_t)5 << 30);
        total += upload_part_size(&upload);
    }
    assert_true(total >= (uint64_t)5 << 40);
}

TEST(a_block_is_charged_its_capacity_and_the_oldest_is_evicted)
{
    struct window windows[3] = {0};
    char byte;
    budget_set(2 * MIB);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(block_resize(&windows[i].block, MIB, 0, EVICT_IDLE), i < 2);
        assert_true(block_resize(&windows[i].block, MIB, 0, EVICT_ANY));
        window_put(&windows[i], 0, 1);
        assert_int_equal(mleak_io_memory(), i ? 2 * MIB : MIB);
        assert_int_equal(window_copy(&windows[0], 0, &byte, 1), 1);
    }
    assert_int_equal(window_copy(&windows[1], 0, &byte, 1), 0);
    for (int i = 0; i < 3; i++)
        window_free(&windows[i]);
    assert_int_equal(mleak_io_memory(), 0);
}

TEST(read_ahead_is_idle_after_two_seconds)
{
    struct window window = {0};
    struct block block = {0};
    budget_set(MIB);
    assert_true(block_resize(&window.block, MIB, 0, EVICT_IDLE));
    window_put(&window, 0, 1);
    test_time_ms += 1999;
    assert_false(block_resize(&block, MIB, 0, EVICT_IDLE));
    test_time_ms++;
    assert_true(block_resize(&block, MIB, 0, EVICT_IDLE));
    block_free(&block);
    window_free(&window);
}

TEST(writes_get_half_of_the_budget)
{
    struct block block = {.holds_writes = true};
    budget_set(4 * MIB);
    assert_true(block_resize(&block, 2 * MIB, 0, EVICT_ANY));
    assert_false(block_resize(&block, 2 * MIB + 1, 0, EVICT_ANY));
    assert_int_equal(block.capacity, 2 * MIB);
    block_free(&block);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_follow_the_provider),
        cmocka_unit_test(no_other_scheme_is_taken_for_a_store),
        cmocka_unit_test(a_bucket_cannot_change_the_host),
        cmocka_unit_test(plain_http_is_private_only_on_loopback),
        cmocka_unit_test(the_signature_matches_the_published_one),
        cmocka_unit_test(parts_stay_legal_up_to_the_largest_object),
        cmocka_unit_test(a_block_is_charged_its_capacity_and_the_oldest_is_evicted),
        cmocka_unit_test(read_ahead_is_idle_after_two_seconds),
        cmocka_unit_test(writes_get_half_of_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
