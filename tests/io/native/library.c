/* What only a caller from C can see. The rest is tested through Python. */
#include "io/stream/crc32c.h"
#include "support.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static struct mleak_io_file *must_open(const char *path, unsigned flags,
                                       enum mleak_io_compression compression)
{
    struct mleak_io_options options = compressed_with(compression);
    struct mleak_io_file *file;
    assert_int_equal(mleak_io_open(path, flags, &options, &file, NULL), MLEAK_IO_OK);
    return file;
}

static void both_checksums_are_right(void **state)
{
    (void)state;
    assert_int_equal(mleak_io_crc32c(0, "123456789", 9), 0xe3069283);
    assert_int_equal(crc32c_portable(0, "123456789", 9), 0xe3069283);
    for (size_t size = 0; size < 2500; size++) {
        const char *data = sample() + size % 8;
        uint32_t first = mleak_io_crc32c(0, data, size / 3);
        assert_int_equal(mleak_io_crc32c(first, data + size / 3, size - size / 3),
                         crc32c_portable(0, data, size));
    }
}

static void buffers_are_charged_by_capacity_and_shrink(void **state)
{
    (void)state;
    struct mleak_io_file *file = must_open("records", MLEAK_IO_REPLACE | MLEAK_IO_READ, MLEAK_IO_PLAIN);
    mleak_io_write_record(file, "", 0, NULL);
    assert_int_equal(mleak_io_memory(), 16 << 10);
    static const char huge[8 << 20];
    mleak_io_write_record(file, huge, sizeof huge, NULL);
    for (int i = 0; i < 1000; i++)
        mleak_io_write_record(file, sample(), 1000, NULL);
    assert_int_equal(mleak_io_close(file, NULL), MLEAK_IO_OK);

    file = must_open("records", MLEAK_IO_READ, MLEAK_IO_PLAIN);
    const char *data;
    size_t size;
    for (int i = 0; i < 1002; i++) {
        assert_int_equal(mleak_io_read_record(file, &data, &size, NULL), MLEAK_IO_OK);
        if (i == 1)
            assert_in_range(mleak_io_memory(), sizeof huge, sizeof huge + 100);
    }
    assert_in_range(mleak_io_memory(), 1, 256 << 10);
    mleak_io_read_record(file, &data, &size, NULL);
    assert_null(data);
    assert_int_equal(mleak_io_memory(), 0);
    mleak_io_discard(file);
}

static void *read_all_over(void *file)
{
    char piece[100];
    size_t count;
    for (uint64_t offset = 0; offset < SAMPLE_SIZE - sizeof piece; offset += 997)
        REQUIRE(!mleak_io_read_at(file, offset, piece, sizeof piece, &count, NULL) && count == sizeof piece &&
                memcmp(piece, sample() + offset, count) == 0);
    return NULL;
}

static void threads_read_at_once(void **state)
{
    (void)state;
    put_file("shared", sample(), SAMPLE_SIZE);
    struct mleak_io_file *file = must_open("shared", MLEAK_IO_READ, MLEAK_IO_PLAIN);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, read_all_over, file), 0);
    read_all_over(file);
    pthread_join(thread, NULL);
    assert_int_equal(mleak_io_tell(file), 0);
    mleak_io_discard(file);
}

static enum mleak_io_step note_entry(const struct mleak_io_entry *entry, void *notes)
{
    sprintf(strchr(notes, '\0'), "%s%s ", entry->name + strlen("ram://walk/"),
            entry->is_directory ? "/" : "");
    return strstr(entry->name, "skip")   ? MLEAK_IO_SKIP
           : strstr(entry->name, "stop") ? MLEAK_IO_STOP
                                         : MLEAK_IO_CONTINUE;
}

static void walk_skips_and_stops(void **state)
{
    (void)state;
    static const char *const paths[] = {"ram://walk/a/b", "ram://walk/skip/c", "ram://walk/stop",
                                        "ram://walk/z"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        put_file(paths[i], "", 0);
    char notes[100] = "";
    assert_int_equal(mleak_io_walk("ram://walk/", note_entry, notes, NULL), MLEAK_IO_OK);
    assert_string_equal(notes, "a/ a/b skip/ stop ");
    assert_int_equal(mleak_io_walk("ram://missing", note_entry, notes, NULL), MLEAK_IO_NOT_FOUND);
}

static void bad_arguments_leave_the_file_alone(void **state)
{
    (void)state;
    static const unsigned flags[] = {0, MLEAK_IO_READ | MLEAK_IO_TRUNCATE, MLEAK_IO_WRITE | MLEAK_IO_ATOMIC,
                                     MLEAK_IO_REPLACE | 1 << 20};
    struct mleak_io_options zeroed = {0}, bad_level = compressed_with(MLEAK_IO_GZIP);
    struct mleak_io_file *file;
    bad_level.level = 10;
    put_file("kept", "old", 3);
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        assert_int_equal(mleak_io_open("kept", flags[i], NULL, &file, NULL), MLEAK_IO_INVALID_ARGUMENT);
    assert_int_equal(mleak_io_open("kept", MLEAK_IO_REPLACE, &zeroed, &file, NULL),
                     MLEAK_IO_INVALID_ARGUMENT);
    assert_int_equal(mleak_io_open("kept", MLEAK_IO_REPLACE, &bad_level, &file, NULL),
                     MLEAK_IO_INVALID_ARGUMENT);
    assert_null(file);
    assert_true(file_holds("kept", "old", 3));
}

static void the_reason_survives_a_long_path(void **state)
{
    (void)state;
    char path[3 * PATH_MAX] = "";
    memset(path, 'x', sizeof path - 1);
    struct mleak_io_error error;
    assert_int_equal(mleak_io_remove(path, &error), MLEAK_IO_INVALID_ARGUMENT);
    assert_int_equal(error.system_error, ENAMETOOLONG);
    assert_non_null(strstr(error.message, "x; File name too long"));
    assert_string_equal(mleak_io_code_text(error.code), "invalid argument");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_checksums_are_right),
        cmocka_unit_test(buffers_are_charged_by_capacity_and_shrink),
        cmocka_unit_test(threads_read_at_once),
        cmocka_unit_test(walk_skips_and_stops),
        cmocka_unit_test(bad_arguments_leave_the_file_alone),
        cmocka_unit_test(the_reason_survives_a_long_path),
    };
    enter_scratch_folder();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
