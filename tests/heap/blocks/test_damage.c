/* Copies of real heaps, torn or corrupted at random. */
#include "heap/process/maps.h"
#include "heap/process/symbols.h"
#include "tests/heap/child.h"
#include "tests/unit.h"

#include <stdlib.h>
#include <unistd.h>

enum { ROUNDS = 24, WORD = sizeof(uintptr_t) };

struct saved_word {
    uintptr_t address, word;
};

TEST(a_torn_chunk_loses_only_the_blocks_up_to_the_next_example)
{
    struct child *child = child_start_allocating(NULL, NULL, NULL);
    child_copy(child);
    size_t count;
    child_list(child, "beside", &count);
    uintptr_t torn = child_item(child, "early").start;
    child_write(child, torn - WORD, 0x7fff12345678);
    struct blocks *blocks = child_blocks(child, MALLOC_GLIBC, 0);
    assert_true(count_found(blocks, child, "beside") < count);
    blocks_close(blocks);

    blocks = child_blocks(child, MALLOC_GLIBC, 1);
    struct block block;
    assert_false(blocks_find(blocks, torn, &block));
    assert_all_found(blocks, child, "beside");
    blocks_close(blocks);
    child_end(child);
}

TEST(a_mapped_chunk_may_claim_all_addresses)
{
    struct child *child = child_start_allocating(NULL, NULL, NULL);
    child_copy(child);
    uintptr_t header = child_item(child, "untouched").start - WORD;
    child_write(child, header, memory_word(child->memory, header) | UINTPTR_MAX << 12);
    child_drop_cache(child);
    struct blocks *blocks = child_blocks(child, MALLOC_GLIBC, 0);
    assert_int_equal(count_found(blocks, child, "untouched"), 0);
    assert_all_found(blocks, child, "beside");
    blocks_close(blocks);
    child_end(child);
}

TEST(a_free_list_may_be_a_loop)
{
    struct child *child = child_start_python("3.12");
    child_copy(child);
    size_t count;
    const struct block *freed = child_list(child, "freed", &count);
    for (size_t i = 0; i < count; i++)
        if (memory_region_at(child->memory, freed[i].start))
            child_write(child, freed[i].start, freed[i].start);
    child_drop_cache(child);
    struct blocks *blocks = child_blocks(child, MALLOC_GLIBC, 0);
    assert_all_found(blocks, child, "used");
    blocks_close(blocks);
    child_end(child);
}

static void save_words(struct child *child, uintptr_t start, uintptr_t end, GArray *words)
{
    for (uintptr_t at = start; at < end; at += WORD) {
        struct saved_word saved = {at, memory_word(child->memory, at)};
        if (saved.word)
            g_array_append_val(words, saved);
    }
}

/* Lists of the words that are not 0, one for each region, so that an allocator's few are not drowned. */
static GPtrArray *words_by_region(struct child *child)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    size_t count;
    const struct region *regions = memory_regions(child->memory, &count);
    for (const struct region *region = regions; region < regions + count; region++) {
        g_autoptr(GArray) words = g_array_new(false, false, sizeof(struct saved_word));
        off_t end = (off_t)(region->writable ? region->end : region->start + SMALLEST_PAGE);
        for (off_t at = (off_t)region->start; (at = lseek(child->fd, at, SEEK_DATA)) >= 0 && at < end;
             at += SMALLEST_PAGE)
            save_words(child, (uintptr_t)at, (uintptr_t)at + SMALLEST_PAGE, words);
        if (words->len)
            g_ptr_array_add(lists, g_array_ref(words));
    }
    return lists;
}

static struct saved_word pick(GArray *words, GRand *random)
{
    return g_array_index(words, struct saved_word, g_rand_int(random) % words->len);
}

static uintptr_t corrupted(struct saved_word saved, GArray *words, GRand *random)
{
    switch (g_rand_int_range(random, 0, 7)) {
    case 0:
        return 0;
    case 1:
        return UINTPTR_MAX << g_rand_int_range(random, 0, 64) | (saved.word & 7);
    case 2:
        return saved.address;
    case 3:
        return pick(words, random).word;
    case 4:
        return saved.word + (uintptr_t)g_rand_int_range(random, -8, 8) * WORD;
    default:
        return saved.word ^ (uintptr_t)1 << g_rand_int_range(random, 0, 64);
    }
}

static bool is_mapped(struct block block, void *memory)
{
    assert_true(block.size > 0 && block.start + block.size > block.start);
    assert_non_null(memory_region_at(memory, block.start));
    assert_non_null(memory_region_at(memory, block.start + block.size - 1));
    return true;
}

/* Returns how many of the words lead to a block. */
static size_t read_all(struct child *child, enum malloc_kind kind, GArray *words)
{
    child_drop_cache(child);
    struct blocks *blocks = child_blocks(child, kind, 20);
    struct native_names *names = native_names_open(child->memory);
    blocks_visit(blocks, is_mapped, child->memory);
    size_t found = 0;
    for (guint i = 0; i < 2 * words->len; i++) {
        struct saved_word saved = g_array_index(words, struct saved_word, i / 2);
        uintptr_t word = i % 2 ? saved.address : memory_word(child->memory, saved.address);
        native_class_of(names, word);
        struct block block;
        if (!blocks_find(blocks, word, &block))
            continue;
        assert_in_range(word, block.start, block.start + block.size - 1);
        found += is_mapped(block, child->memory);
    }
    native_names_close(names);
    blocks_close(blocks);
    return found;
}

static void fuzz(struct child *child, enum malloc_kind kind)
{
    child_copy(child);
    struct blocks *intact = child_blocks(child, kind, 20);
    assert_all_found(intact, child, "used");
    blocks_close(intact);
    g_autoptr(GPtrArray) lists = words_by_region(child);
    const char *wanted = g_getenv("MLEAK_FUZZ_ROUNDS");
    size_t found = 0, rounds = wanted ? strtoul(wanted, NULL, 10) : ROUNDS;
    for (guint32 round = 0; round < rounds; round++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(round);
        g_autoptr(GArray) changed = g_array_new(false, false, sizeof(struct saved_word));
        for (guint i = 0; i < lists->len; i++) {
            GArray *words = lists->pdata[i];
            for (guint left = g_rand_int(random) % (2 + (words->len >> (4 + round % 8))); left; left--) {
                struct saved_word saved = pick(words, random);
                child_write(child, saved.address, corrupted(saved, words, random));
                g_array_append_val(changed, saved);
            }
        }
        found += read_all(child, kind, changed);
        for (guint i = 0; i < changed->len; i++) {
            struct saved_word saved = g_array_index(changed, struct saved_word, i);
            child_write(child, saved.address, saved.word);
        }
    }
    assert_true(found > 0); /* or the readers gave up too early to be tested */
    child_end(child);
}

TEST(corrupt_glibc)
{
    fuzz(child_start_allocating(NULL, NULL, NULL), MALLOC_GLIBC);
}

TEST(corrupt_jemalloc)
{
    fuzz(child_start_allocating("libjemalloc.so.2", NULL, NULL), MALLOC_JEMALLOC);
}

TEST(corrupt_tcmalloc)
{
    fuzz(child_start_allocating("libtcmalloc_minimal.so.4", NULL, NULL), MALLOC_TCMALLOC);
}

TEST(corrupt_pymalloc)
{
    fuzz(child_start_python("3.9"), MALLOC_GLIBC);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_torn_chunk_loses_only_the_blocks_up_to_the_next_example),
        cmocka_unit_test(a_mapped_chunk_may_claim_all_addresses),
        cmocka_unit_test(a_free_list_may_be_a_loop),
        cmocka_unit_test(corrupt_glibc),
        cmocka_unit_test(corrupt_jemalloc),
        cmocka_unit_test(corrupt_tcmalloc),
        cmocka_unit_test(corrupt_pymalloc)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
