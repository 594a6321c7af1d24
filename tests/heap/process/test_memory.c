#include "heap/process/memory.h"
#include "tests/unit.h"

#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FILE_SIZE = 40 << 20 }; /* more than the cache holds */

static int fd;

/* Each word holds its own address. */
static int make_file(G_GNUC_UNUSED void **state)
{
    g_autofree uintptr_t *words = g_malloc(FILE_SIZE);
    for (size_t i = 0; i < FILE_SIZE / sizeof *words; i++)
        words[i] = i * sizeof *words;
    fd = memfd_create("memory", 0);
    return write(fd, words, FILE_SIZE) != FILE_SIZE;
}

TEST(regions_are_parsed_and_sorted)
{
    struct memory *memory =
        memory_open(fd, "5000-7000 r-xp 0001a000 fe:01 1234     /opt/my libs/a.so (deleted)\n"
                        "1000-3000 rw-s 00000000 00:00 0 \n"
                        "2000-4000 rw-p 00000000 00:00 0 overlaps\n"
                        "9000-8000 rw-p 00000000 00:00 0 backwards\n"
                        "\nnonsense\na000-\nb000-c000 rw\nb000-c000 rw-p\n"
                        "ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0 [vsyscall]");
    size_t count;
    const struct region *regions = memory_regions(memory, &count);
    assert_int_equal(count, 2);
    assert_true(regions[0].shared && regions[0].writable && !regions[0].executable);
    assert_string_equal(regions[0].path, "");
    assert_true(!regions[1].shared && !regions[1].writable && regions[1].executable && regions[1].readable);
    assert_int_equal(regions[1].offset, 0x1a000);
    assert_string_equal(regions[1].path, "/opt/my libs/a.so (deleted)");
    assert_ptr_equal(memory_region_at(memory, 0x6fff), &regions[1]);
    assert_null(memory_region_at(memory, 0xfff));
    assert_null(memory_region_at(memory, 0x3000));
    assert_null(memory_region_at(memory, 0x7000));
    memory_close(memory);
}

TEST(only_private_memory_is_read)
{
    struct memory *memory = memory_open(fd, "10000-40000 rw-p 0 00:00 0\n"
                                            "40000-50000 rw-s 0 00:00 0\n"
                                            "50000-60000 ---p 0 00:00 0\n"
                                            "60000-70000 rw-p 0 00:05 7 /dev/nvidia0\n"
                                            "70000-80000 r--p 0 00:00 0 [vvar]\n");
    /* In order, so that it reads ahead. */
    for (uintptr_t at = 0; at < 0x90000; at += 0x800)
        assert_int_equal(memory_word(memory, at), at >= 0x10000 && at < 0x40000 ? at : 0);
    static char bytes[0x20000];
    assert_false(memory_read(memory, 0x30000, bytes, sizeof bytes));
    assert_false(memory_read(memory, 0x3ffff, bytes, 2));
    assert_int_equal(memory_word(memory, 0x3fffc), 0);
    assert_false(memory_read(memory, UINTPTR_MAX, bytes, 2));
    memory_close(memory);
}

TEST(reads_of_any_size_cross_pages_and_regions)
{
    struct memory *memory = memory_open(fd, "0-101000 rw-p 0 00:00 0\n101000-4000000 r--p 0 00:00 0 /a\n");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    static uintptr_t words[1 << 15];
    for (int i = 0; i < 20000; i++) {
        size_t count = 1 + g_rand_int(random) % (i % 100 ? 600 : G_N_ELEMENTS(words));
        uintptr_t start = i ? g_rand_int(random) % (FILE_SIZE - sizeof words) / 8 * 8 : 0x101000 - 8;
        assert_true(memory_read(memory, start, words, count * 8));
        for (size_t j = 0; j < count; j += 61)
            assert_int_equal(words[j], start + j * 8);
    }
    for (uintptr_t at = 0; at < FILE_SIZE + 0x20000; at += 0x1000)
        assert_int_equal(memory_word(memory, at), at < FILE_SIZE ? at : 0);
    assert_int_equal(memory_word(memory, 0xffc), (uintptr_t)0x1000 << 32);
    memory_close(memory);
}

TEST(reads_fail_soon_after_the_deadline_even_from_the_cache)
{
    struct memory *memory = memory_open(fd, "10000-40000 rw-p 0 00:00 0\n");
    memory_set_deadline(memory, 0);
    for (int reads = 0; memory_word(memory, 0x10000); reads++)
        assert_true(reads < 1000000);
    assert_true(memory_has_expired(memory));
    memory_set_deadline(memory, UINT64_MAX);
    assert_int_equal(memory_word(memory, 0x10000), 0x10000);
    memory_close(memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_are_parsed_and_sorted), cmocka_unit_test(only_private_memory_is_read),
        cmocka_unit_test(reads_of_any_size_cross_pages_and_regions),
        cmocka_unit_test(reads_fail_soon_after_the_deadline_even_from_the_cache)};
    return cmocka_run_group_tests(tests, make_file, NULL);
}
