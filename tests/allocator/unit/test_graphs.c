#include "allocator/core/blocks.h"
#include "tests/allocator/unit/fixture.h"

static const mleak_graph_pool pool = {1, 0}, other_pool = {0, 1};

static void stop_stream(CUstream stream)
{
    CUgraph graph;
    OK(cuStreamEndCapture(stream, &graph));
}

static void begin(mleak_graph_pool name, CUstream stream)
{
    OK(mleak_alloc_begin_capture(heap, name));
    OK(cuStreamBeginCapture_v2(stream, 0));
}

static void end(mleak_graph_pool name, CUstream stream)
{
    stop_stream(stream);
    OK(mleak_alloc_end_capture(heap, name));
}

static size_t reserved_after_trim(void)
{
    OK(mleak_alloc_trim(heap));
    return stats().reserved;
}

TEST(a_pool_is_kept_until_its_last_graph_goes)
{
    begin(pool, first);
    char *temporary = take(8 * MIB, first);
    give(temporary);
    give(take(8 * MIB, second));
    end(pool, first);
    assert_int_equal(reserved_after_trim(), 8 * MIB);
    char *ordinary = take(8 * MIB, first);
    assert_ptr_not_equal(ordinary, temporary);
    give(ordinary);
    begin(pool, first);
    assert_ptr_equal(take(8 * MIB, first), temporary);
    end(pool, first);
    give(temporary);
    OK(mleak_alloc_release_graph(heap, pool));
    assert_int_equal(reserved_after_trim(), 8 * MIB);
    OK(mleak_alloc_release_graph(heap, pool));
    assert_int_equal(reserved_after_trim(), 0);
}

TEST(a_graph_keeps_inputs_that_it_was_seen_with)
{
    char *dropped = take(4 * MIB, NULL), *recorded = take(4 * MIB, NULL), *unrelated = take(4 * MIB, NULL);
    begin(pool, first);
    give(dropped);
    OK(mleak_alloc_record_stream(heap, recorded, first));
    end(pool, first);
    give(recorded);
    give(unrelated);
    assert_true(reserved_after_trim() == 8 * MIB && stats().waiting == 8 * MIB);
    OK(mleak_alloc_release_graph(heap, pool));
    assert_int_equal(reserved_after_trim(), 0);
}

TEST(a_stream_that_joins_a_capture_joins_its_pool)
{
    CUevent branch;
    OK(cuEventCreate(&branch, 0));
    begin(pool, first);
    char *crossing = take(4 * MIB, first);
    OK(cuEventRecord(branch, first));
    OK(cuStreamWaitEvent(second, branch, 0));
    OK(mleak_alloc_record_stream(heap, crossing, second));
    give(crossing);
    give(take(4 * MIB, second));
    char *later = take(4 * MIB, first);
    assert_ptr_not_equal(later, crossing);
    end(pool, first);
    give(later);
    assert_true(reserved_after_trim() == 12 * MIB && stats().waiting == 0);
}

TEST(two_captures_at_once_keep_apart)
{
    begin(pool, first);
    give(take(4 * MIB, first));
    begin(other_pool, second);
    give(take(10 * MIB, second));
    give(take(6 * MIB, first));
    end(pool, first);
    end(other_pool, second);
    OK(mleak_alloc_release_graph(heap, other_pool));
    assert_int_equal(reserved_after_trim(), 6 * MIB);
}

TEST(nothing_waits_for_the_device_during_a_capture)
{
    give(take(200 * MIB, first));
    begin(pool, first);
    FAILS(try_to_take(100 * MIB, first), OUT_OF_MEMORY,
          "Cached: 200.00 MiB, which cannot be given back during");
    FAILS(mleak_alloc_trim(heap), CAPTURING, "invalidate the graph");
    FAILS(mleak_alloc_begin_capture(heap, pool), INVALID_ARGUMENT, "(1, 0) is in a capture already");
    end(pool, first);
    FAILS(mleak_alloc_end_capture(heap, pool), INVALID_ARGUMENT, "is not in a capture");
    FAILS(mleak_alloc_release_graph(heap, other_pool), INVALID_ARGUMENT, "has no graph");
}

TEST(a_capture_that_failed_is_over_when_its_graph_goes)
{
    begin(pool, first);
    give(take(4 * MIB, first));
    stop_stream(first);
    OK(mleak_alloc_release_graph(heap, pool));
    assert_int_equal(reserved_after_trim(), 0);
}

TEST(an_unannounced_capture_keeps_its_memory_for_good)
{
    void *input, *temporaries[2];
    OK(allocate_watching_captures(heap, 2 * MIB, first, &input));
    for (int i = 0; i < 2; i++) {
        OK(cuStreamBeginCapture_v2(first, 0));
        for (int again = 0; again < 3; again++) {
            OK(allocate_watching_captures(heap, 4 * MIB, first, &temporaries[i]));
            OK(free_watching_captures(heap, temporaries[i], first));
        }
        if (i)
            OK(free_watching_captures(heap, input, first));
        stop_stream(first);
    }
    assert_ptr_not_equal(temporaries[0], temporaries[1]);
    assert_int_equal(reserved_after_trim(), 10 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_GPU(a_pool_is_kept_until_its_last_graph_goes),
                                       ON_GPU(a_graph_keeps_inputs_that_it_was_seen_with),
                                       ON_GPU(a_stream_that_joins_a_capture_joins_its_pool),
                                       ON_GPU(two_captures_at_once_keep_apart),
                                       ON_GPU(nothing_waits_for_the_device_during_a_capture),
                                       ON_GPU(a_capture_that_failed_is_over_when_its_graph_goes),
                                       ON_GPU(an_unannounced_capture_keeps_its_memory_for_good)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
