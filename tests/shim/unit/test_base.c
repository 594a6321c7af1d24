#include "shim/base/lock.h"
#include "shim/base/map.h"
#include "shim/base/side_stack.h"
#include "tests/shim/unit/fixture.h"

#include <pthread.h>
#include <signal.h>

TEST(a_map_keeps_every_value_as_it_grows_and_its_memory_is_counted)
{
    enum { COUNT = 50000 };
    struct map map = {0};
    for (uint32_t i = 1; i <= COUNT; i++)
        assert_true(map_put(&map, mleak_mix(0, i), i));
    for (uint32_t i = 1; i <= 2 * COUNT; i++)
        assert_int_equal(map_get(&map, mleak_mix(0, i)), i <= COUNT ? i : 0);
    assert_int_equal(vectors_total_size(), map.slots.size);
    vector_free(&map.slots);
    assert_int_equal(vectors_total_size(), 0);
}

static bool is_blocked(int signal)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    return sigismember(&blocked, signal);
}

static void count_safe_levels(void *levels)
{
    *(int *)levels += side_stack_contains((uintptr_t)__builtin_frame_address(0)) && is_blocked(SIGUSR1);
}

static void nest(void *levels)
{
    run_on_side_stack(count_safe_levels, levels);
    count_safe_levels(levels);
}

TEST(work_on_the_side_stack_nests_and_gets_no_signals)
{
    int levels = 0;
    run_on_side_stack(nest, &levels);
    assert_int_equal(levels, 2);
    assert_false(is_blocked(SIGUSR1));
}

enum { THREADS = 4, TURNS = 20000 };

static struct lock lock;
static volatile long turns;

static void *take_turns(void *unused)
{
    for (int turn = 0; turn < TURNS && lock_acquire(&lock); turn++) {
        long before = turns;
        if (turn % 1000 == 0)
            sched_yield();
        turns = before + 1;
        lock_release(&lock);
    }
    return unused;
}

TEST(the_lock_admits_one_thread_at_a_time)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, take_turns, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(turns, THREADS * TURNS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CAPTURE(a_map_keeps_every_value_as_it_grows_and_its_memory_is_counted),
        WITH_CAPTURE(work_on_the_side_stack_nests_and_gets_no_signals),
        WITH_CAPTURE(the_lock_admits_one_thread_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
