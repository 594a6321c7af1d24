#include "tests/heap/child.h"
#include "tests/unit.h"

#include <fcntl.h>
#include <unistd.h>

#define JEMALLOC "libjemalloc.so.2"
#define TCMALLOC "libtcmalloc_minimal.so.4"

/* Other releases can be tried by setting these variables to their paths. */
static const char *library(const char *variable, const char *usual)
{
    return g_getenv(variable) ? g_getenv(variable) : usual;
}

/* Returns how many of the small blocks that were freed pass for ones in use. */
static double check_blocks(struct child *child, enum malloc_kind kind, size_t step)
{
    struct blocks *blocks = child_blocks(child, kind, step);
    assert_true(blocks_know_malloc(blocks));
    assert_all_found(blocks, child, "untouched");
    assert_all_found(blocks, child, "hidden");
    assert_all_found(blocks, child, "used");
    assert_all_found(blocks, child, "beside");
    assert_all_visited(blocks, child, "used");
    assert_int_equal(count_found(blocks, child, "foreign"), 0);
    assert_int_equal(count_found(blocks, child, "freed_large"), 0);
    size_t freed;
    child_list(child, "freed", &freed);
    double share = (double)count_found(blocks, child, "freed") / (double)freed;
    blocks_close(blocks);
    child_end(child);
    return share;
}

TEST(glibc_needs_no_examples)
{
    assert_true(check_blocks(child_start_allocating(NULL, NULL, NULL), MALLOC_GLIBC, 0) == 0);
}

TEST(glibc_with_one_arena)
{
    assert_true(check_blocks(child_start_allocating(NULL, "MALLOC_ARENA_MAX=1", NULL), MALLOC_GLIBC, 50) ==
                0);
}

TEST(glibc_after_a_gap_in_the_heap)
{
    assert_true(check_blocks(child_start_allocating(NULL, NULL, "gap"), MALLOC_GLIBC, 1) == 0);
}

TEST(glibc_where_the_heap_cannot_grow)
{
    struct child *child = child_start_allocating(NULL, NULL, "blocked");
    struct blocks *blocks = child_blocks(child, MALLOC_GLIBC, 1);
    assert_all_found(blocks, child, "used");
    size_t count;
    child_list(child, "beside", &count);
    assert_in_range(count_found(blocks, child, "beside"), count * 2 / 3, count);
    blocks_close(blocks);
    child_end(child);
}

TEST(jemalloc_hides_only_what_threads_have_cached)
{
    const char *path = library("MLEAK_TEST_JEMALLOC", JEMALLOC);
    assert_true(check_blocks(child_start_allocating(path, NULL, NULL), MALLOC_JEMALLOC, 50) < 0.1);
    const char *plain = "MALLOC_CONF=tcache:false";
    assert_true(check_blocks(child_start_allocating(path, plain, NULL), MALLOC_JEMALLOC, 50) == 0);
}

TEST(tcmalloc_hides_only_what_it_has_cached)
{
    const char *path = library("MLEAK_TEST_TCMALLOC", TCMALLOC);
    assert_true(check_blocks(child_start_allocating(path, NULL, NULL), MALLOC_TCMALLOC, 50) < 0.5);
}

static void assert_unknown(struct child *child, enum malloc_kind kind, size_t step)
{
    struct blocks *blocks = child_blocks(child, kind, step);
    assert_false(blocks_know_malloc(blocks));
    assert_int_equal(count_found(blocks, child, "used"), 0);
    blocks_close(blocks);
}

TEST(a_heap_is_not_taken_for_one_of_another_kind)
{
    struct child *child = child_start_allocating(JEMALLOC, NULL, NULL);
    assert_unknown(child, MALLOC_TCMALLOC, 1);
    assert_unknown(child, MALLOC_UNKNOWN, 1);
    assert_unknown(child, MALLOC_JEMALLOC, 0);
    child_end(child);
    child = child_start_allocating(TCMALLOC, NULL, NULL);
    assert_unknown(child, MALLOC_JEMALLOC, 1);
    child_end(child);
}

/* A page that has been read is present, though it is the one of zeros that all share. */
static size_t pages_present(int pagemap, struct block block)
{
    size_t page_size = (size_t)getpagesize(), count = block.size / page_size, present = 0;
    g_autofree uint64_t *entries = g_new0(uint64_t, count + 1);
    assert_int_equal(pread(pagemap, entries, count * 8, (off_t)(block.start / page_size * 8)), count * 8);
    for (size_t i = 0; i < count; i++)
        present += entries[i] >> 63;
    return present;
}

TEST(untouched_memory_is_hardly_read)
{
    struct child *child = child_start_allocating(NULL, NULL, NULL);
    char path[64];
    g_snprintf(path, sizeof path, "/proc/%d/pagemap", child->pid);
    int pagemap = open(path, O_RDONLY);
    if (pagemap < 0 || !child_item(child, "reserved").size) {
        child_end(child);
        print_message("This system has no pagemap, or does not overcommit.\n");
        skip();
        return;
    }
    struct blocks *blocks = child_blocks(child, MALLOC_GLIBC, 1);
    assert_all_visited(blocks, child, "untouched");
    assert_in_range(pages_present(pagemap, child_item(child, "untouched")), 1, 32);
    assert_in_range(pages_present(pagemap, child_item(child, "reserved")), 0, 256);
    close(pagemap);
    blocks_close(blocks);
    child_end(child);
}

static bool stop_at_third(G_GNUC_UNUSED struct block block, void *count)
{
    return ++*(int *)count < 3;
}

TEST(a_visit_can_be_stopped)
{
    struct child *child = child_start_allocating(NULL, NULL, NULL);
    struct blocks *blocks = child_blocks(child, MALLOC_GLIBC, 0);
    int count = 0;
    blocks_visit(blocks, stop_at_third, &count);
    assert_int_equal(count, 3);
    blocks_close(blocks);
    child_end(child);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(glibc_needs_no_examples),
                                       cmocka_unit_test(glibc_with_one_arena),
                                       cmocka_unit_test(glibc_after_a_gap_in_the_heap),
                                       cmocka_unit_test(glibc_where_the_heap_cannot_grow),
                                       cmocka_unit_test(jemalloc_hides_only_what_threads_have_cached),
                                       cmocka_unit_test(tcmalloc_hides_only_what_it_has_cached),
                                       cmocka_unit_test(a_heap_is_not_taken_for_one_of_another_kind),
                                       cmocka_unit_test(untouched_memory_is_hardly_read),
                                       cmocka_unit_test(a_visit_can_be_stopped)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
