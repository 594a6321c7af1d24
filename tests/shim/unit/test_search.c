#include "shim/search/candidates.h"
#include "shim/search/deadline.h"
#include "shim/search/search.h"
#include "tests/shim/unit/fixture.h"

static struct live_table live;

TEST(a_pointer_reaches_the_block_that_it_points_into_and_overlapping_blocks_are_spared)
{
    struct mleak_site *site = new_site(MLEAK_HEAP);
    const uintptr_t starts[] = {0x5000, 0x1000, 0x3000, 0x4000, 0x4080},
                    pointers[] = {0x10ff, 0x3100, 0x2fff};
    assert_true(live_start(&live));
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        live_hold(&live, site, starts[i], 0x100, 1u << i, 0);
    struct candidates candidates;
    deadline_start(UINT64_MAX);
    assert_true(candidates_gather(&candidates, &live, true, 1));
    candidates_reach(&candidates, pointers, COUNT_OF(pointers), false);
    candidates_charge_unreached(&candidates);
    assert_int_equal(site->lost_count, 1 + 4);
    assert_int_equal(site->lost_bytes, 5 * 0x100);
}

enum { UNUSED, ROOTED, KEPT_BY_ROOTED, IN_RING, ALSO_IN_RING, BLOCKS };

static const void *volatile blocks[BLOCKS][8], *volatile root;
static struct mleak_site *sites[BLOCKS];

/* In a frame of its own, far below the search's, so that no address of a block stays on the stack. */
SLOW_PATH static void make_blocks(void)
{
    for (int i = ROOTED; i < BLOCKS; i++)
        live_hold(&live, sites[i] = new_site(MLEAK_HEAP), (uintptr_t)blocks[i], sizeof blocks[i] / 2, 1, 0);
    root = (const void *)blocks[ROOTED];
    blocks[ROOTED][0] = (const void *)blocks[KEPT_BY_ROOTED];
    blocks[IN_RING][0] = (const void *)blocks[ALSO_IN_RING];
    blocks[ALSO_IN_RING][0] = (const void *)blocks[IN_RING];
}

SLOW_PATH static void call_far_down(void (*function)(void))
{
    volatile char distance[64 << 10];
    distance[0] = 0;
    function();
    (void)distance[0];
}

TEST(a_ring_that_nothing_points_to_is_lost_and_a_chain_from_a_root_is_not)
{
    if (IS_EMULATED) {
        print_message("Skipped: under qemu-user, /proc describes the emulator's memory\n");
        skip();
    }
    capture->flags |= MLEAK_IMAGE_ROOT;
    assert_true(live_start(&live));
    call_far_down(make_blocks);
    search_for_lost_blocks(&live);
    assert_true(capture->flags & MLEAK_IMAGE_SEARCHED);
    for (int i = ROOTED; i < BLOCKS; i++)
        assert_int_equal(sites[i]->lost_count, i >= IN_RING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CAPTURE(a_pointer_reaches_the_block_that_it_points_into_and_overlapping_blocks_are_spared),
        WITH_CAPTURE(a_ring_that_nothing_points_to_is_lost_and_a_chain_from_a_root_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
