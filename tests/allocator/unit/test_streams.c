#include "tests/allocator/unit/fixture.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(a_stream_reuses_its_own_block_without_the_driver)
{
    char *block = take(MIB, first);
    uint64_t calls = test_driver_calls();
    OK(mleak_alloc_record_stream(heap, block, first));
    give(block);
    assert_ptr_equal(take(MIB, first), block);
    give(block);
    assert_int_equal(test_driver_calls(), calls);
    assert_ptr_not_equal(take(MIB, second), block);
}

TEST(a_block_waits_for_every_other_stream)
{
    char *block = take(4 * MIB, NULL);
    OK(mleak_alloc_record_stream(heap, block, first));
    OK(mleak_alloc_record_stream(heap, block, second));
    uint64_t on_first = test_driver_submit(first), on_second = test_driver_submit(second);
    give(block);
    FAILS(mleak_alloc_free(heap, block), DOUBLE_FREE, "freed already");
    test_driver_submit(first);
    test_driver_finish(second, on_second);
    assert_ptr_not_equal(take(4 * MIB, NULL), block);
    assert_int_equal(stats().waiting, 4 * MIB);
    test_driver_finish(first, on_first);
    assert_ptr_equal(take(4 * MIB, NULL), block);
}

TEST(a_block_waits_for_another_devices_stream)
{
    CUcontext other;
    CUstream remote = NULL;
    OK(cuDevicePrimaryCtxRetain(&other, 1) || cuCtxSetCurrent(other) || cuStreamCreate(&remote, 1));
    CUstream users[] = {second, remote, second};
    for (int i = 0; i < 3; i++) {
        char *block = take(200 * MIB, first);
        OK(mleak_alloc_record_stream(heap, block, users[i]));
        uint64_t work = test_driver_submit(users[i]);
        give(block);
        give(take(200 * MIB, first));
        assert_int_equal(test_driver_finished(users[i]), work);
    }
}

TEST(a_block_without_an_event_waits_for_the_device)
{
    char *block = take(200 * MIB, first);
    OK(mleak_alloc_record_stream(heap, block, second));
    uint64_t work = test_driver_submit(second);
    test_driver_fail("cuEventRecord", 0, DRIVER_INVALID_HANDLE);
    give(block);
    assert_ptr_equal(take(200 * MIB, first), block);
    assert_int_equal(test_driver_finished(second), work);
}

static void *take_on_own_stream(void *result)
{
    CUcontext context;
    mleak_alloc_allocate(heap, MIB, CU_STREAM_PER_THREAD, result);
    cuCtxGetCurrent(&context);
    return context;
}

TEST(each_thread_has_its_own_default_stream_and_keeps_its_context)
{
    void *ours = take(MIB, CU_STREAM_PER_THREAD), *theirs, *their_context, *legacy = take(MIB, NULL);
    give(ours);
    pthread_t thread;
    OK(pthread_create(&thread, NULL, take_on_own_stream, &theirs));
    OK(pthread_join(thread, &their_context));
    assert_true(theirs && theirs != ours && !their_context);
    give(legacy);
    assert_ptr_equal(take(MIB, (void *)1), legacy);
}

TEST(a_stream_may_be_destroyed_with_blocks_cached)
{
    give(take(200 * MIB, first));
    OK(cuStreamDestroy_v2(first));
    take(200 * MIB, second);
}

TEST(poison_follows_the_streams)
{
    OK(mleak_alloc_set_poison(heap, true));
    char *block = take(1000, first);
    struct test_fill fill = test_driver_fills();
    assert_true(fill.address == (uintptr_t)block && fill.size == 1024 && fill.stream == first &&
                fill.value == 255);
    OK(mleak_alloc_record_stream(heap, block, second));
    test_driver_submit(second);
    give(block);
    assert_int_equal(test_driver_fills().count, fill.count);
    OK(mleak_alloc_trim(heap));
    assert_int_equal(test_driver_fills().count, fill.count + 1);
}

TEST(a_peer_reaches_old_and_new_pages)
{
    uintptr_t before = (uintptr_t)take(5 * MIB, first);
    assert_false(test_driver_reaches(1, before, 1));
    OK(mleak_alloc_allow_peer(heap, 1));
    assert_true(test_driver_reaches(1, before, 5 * MIB));
    assert_true(test_driver_reaches(1, (uintptr_t)take(9 * MIB, second), 9 * MIB));
}

TEST(a_forked_child_stays_away_from_the_driver)
{
    char *block = take(MIB, first);
    OK(mleak_alloc_record_stream(heap, block, second));
    uint64_t calls = test_driver_calls();
    pid_t child = fork();
    if (child == 0) {
        bool refused = try_to_take(1, first) == MLEAK_ALLOC_NO_DEVICE && strstr(mleak_alloc_error(), "fork");
        _exit(!refused || mleak_alloc_free(heap, block) || mleak_alloc_trim(heap) ||
              test_driver_calls() != calls);
    }
    int status;
    assert_true(waitpid(child, &status, 0) == child && status == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_GPU(a_stream_reuses_its_own_block_without_the_driver),
                                       ON_GPU(a_block_waits_for_every_other_stream),
                                       ON_GPU(a_block_waits_for_another_devices_stream),
                                       ON_GPU(a_block_without_an_event_waits_for_the_device),
                                       ON_GPU(each_thread_has_its_own_default_stream_and_keeps_its_context),
                                       ON_GPU(a_stream_may_be_destroyed_with_blocks_cached),
                                       ON_GPU(poison_follows_the_streams),
                                       ON_GPU(a_peer_reaches_old_and_new_pages),
                                       ON_GPU(a_forked_child_stays_away_from_the_driver)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
