#include "shim/tables/failures.h"
#include "shim/tables/live.h"
#include "shim/tables/objects.h"
#include "shim/tables/pools.h"
#include "shim/tables/ranges.h"
#include "shim/tables/shm.h"
#include "tests/shim/unit/fixture.h"

#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

/* Pairs of these share a bit of the filter. */
static uintptr_t block_number(uint32_t number)
{
    return 16 * (1 + (uintptr_t)number / 2) + ((uintptr_t)(number % 2) << 46);
}

TEST(the_live_table_agrees_with_an_array_through_random_use)
{
    enum { BLOCKS = 60000 };
    static uint32_t sizes[BLOCKS];
    struct live_table table;
    struct mleak_site *site = new_site(MLEAK_HEAP);
    int64_t total = 0;
    assert_true(live_start(&table));
    assert_int_equal(live_filter_index(block_number(0)), live_filter_index(block_number(1)));
    for (int turn = 0; turn < 5 * BLOCKS; turn++) {
        uint32_t number = random_below(BLOCKS), size = random_below(3) ? 1 + random_below(1000) : 0;
        if (size)
            live_hold(&table, site, block_number(number), size, 3, 0);
        else
            live_release(&table, MLEAK_HEAP, block_number(number));
        total += 3 * ((int64_t)size - sizes[number]);
        sizes[number] = size;
    }
    assert_true(live_is_sound(&table));
    assert_int_equal(site->bytes, total);
    for (uint32_t number = 0; number < BLOCKS; number++) {
        const struct entry *entry = live_find(&table, MLEAK_HEAP, block_number(number));
        assert_int_equal(entry ? entry->size : 0, sizes[number]);
        assert_int_equal(live_may_have_block((void *)block_number(number)),
                         sizes[number] || sizes[number ^ 1]);
    }
    memset(live_filter, 0, sizeof live_filter);
    assert_false(live_is_sound(&table));
}

TEST(ranges_agree_with_a_list_of_pages_through_random_use)
{
    enum { PAGES = 400, LONGEST = 20 };
    struct mleak_site *owners[PAGES + LONGEST + 1] = {0}, *sites[] = {new_site(MLEAK_MAPPING),
                                                                      new_site(MLEAK_MAPPING), NULL};
    struct range_table table = {0};
    size_t page = (size_t)getpagesize();
    for (int turn = 0; turn < 5000; turn++) {
        uint32_t first = 1 + random_below(PAGES), count = 1 + random_below(LONGEST);
        struct mleak_site *site = sites[random_below(3)];
        if (site)
            ranges_add(&table, site, first * page, count * page - 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
        else
            ranges_remove(&table, first * page, count * page);
        while (count--)
            owners[first + count] = site;
        assert_true(ranges_are_sound(&table));
    }
    size_t of_first = 0;
    for (size_t i = 0; i < PAGES + LONGEST + 1; i++) {
        assert_ptr_equal(ranges_site_at(&table, i * page), owners[i]);
        of_first += owners[i] == sites[0];
    }
    assert_int_equal(sites[0]->bytes, of_first * page);
    table.private_bytes++;
    assert_false(ranges_are_sound(&table));
}

TEST(physical_memory_lasts_until_it_is_both_released_and_unmapped)
{
    struct object_table table = {0};
    struct mleak_site *site = new_site(MLEAK_GPU);
    object_add(&table, (struct object){.space = SPACE_PHYSICAL, .size = MIB, .site = REF_OF(site)}, 7);
    struct object *mapping = object_add(&table, (struct object){.space = SPACE_MAPPING, .size = MIB}, MIB);
    object_set_backing(&table, mapping, object_find(&table, SPACE_PHYSICAL, 7));
    object_unref(&table, object_find(&table, SPACE_PHYSICAL, 7));
    assert_int_equal(site->bytes, MIB);
    assert_ptr_equal(object_overlapping(&table, 2 * MIB - 1, 3 * MIB), mapping);
    assert_null(object_overlapping(&table, 2 * MIB, 3 * MIB));
    object_unref(&table, mapping);
    assert_int_equal(site->bytes, 0);
    assert_true(objects_are_sound(&table));
}

TEST(an_owner_takes_along_only_the_objects_that_it_had_by_then)
{
    enum { COUNT = 40000, OWNER = 5 };
    struct object_table table = {0};
    struct mleak_site *site = new_site(MLEAK_GPU);
    struct object object = {.space = SPACE_MEMORY, .size = 16, .site = REF_OF(site)};
    for (uint64_t i = 1; i <= COUNT; i++) {
        object.owner = OWNER + i % 2;
        object_add(&table, object, 16 * i);
    }
    uint64_t serial = objects_serial(&table);
    object_add(&table, object, 16 * (COUNT + 1));
    objects_drop_owned(&table, OWNER, serial);
    assert_int_equal(site->count, COUNT / 2 + 1);
    assert_true(objects_are_sound(&table));
    object_find(&table, SPACE_MEMORY, 16)->hidden_handle--;
    assert_false(objects_are_sound(&table));
}

TEST(a_refusal_lists_the_largest_holders_on_its_device)
{
    enum { HOLDERS = MLEAK_REFUSAL_HOLDERS + 10 };
    struct pool_table pools = {0};
    struct failure_table failures = {0};
    const struct mleak_pool *pool = pool_record(&pools, pool_named("cache", MLEAK_GPU, 0, 0)),
                            *elsewhere = pool_record(&pools, pool_named("cache", MLEAK_GPU, 1, 0));
    struct mleak_site *site = NULL;
    for (int64_t bytes = 1; bytes <= HOLDERS + 1; bytes++) {
        site = new_site(MLEAK_GPU);
        site->pool = REF_OF(bytes <= HOLDERS ? pool : elsewhere);
        site_exchange(site, (struct amount){0}, (struct amount){.bytes = bytes, .count = 1});
    }
    failures_note_refusal(&failures, pool, site, MIB, 0);
    const struct mleak_refusal *refusal = capture_next(MLEAK_RECORD_REFUSAL, NULL);
    assert_int_equal(refusal->live, HOLDERS * (HOLDERS + 1) / 2);
    for (size_t i = 0; i < MLEAK_REFUSAL_HOLDERS; i++)
        assert_in_range(refusal->holders[i].bytes, 11, HOLDERS);
    failures_note_success(&failures, pool, MIB);
    assert_true(refusal->recovered);
}

TEST(a_segment_is_measured_and_dropped_once_someone_else_removes_it)
{
    struct shm_table table = {0};
    struct mleak_site *site = new_site(MLEAK_SHM);
    int id = shmget(IPC_PRIVATE, MIB, 0600);
    if (id < 0)
        skip();
    shm_table_add(&table, site, "", id);
    shm_table_measure(&table, UINT64_MAX);
    shmctl(id, IPC_RMID, NULL);
    assert_int_equal(site->bytes, MIB);
    shm_table_measure(&table, UINT64_MAX);
    assert_int_equal(site->count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CAPTURE(the_live_table_agrees_with_an_array_through_random_use),
        WITH_CAPTURE(ranges_agree_with_a_list_of_pages_through_random_use),
        WITH_CAPTURE(physical_memory_lasts_until_it_is_both_released_and_unmapped),
        WITH_CAPTURE(an_owner_takes_along_only_the_objects_that_it_had_by_then),
        WITH_CAPTURE(a_refusal_lists_the_largest_holders_on_its_device),
        WITH_CAPTURE(a_segment_is_measured_and_dropped_once_someone_else_removes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
