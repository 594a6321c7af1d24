#include "tests/allocator/unit/fixture.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_resident(char *address)
{
    unsigned char resident = 0;
    return mincore(address - (uintptr_t)address % (uintptr_t)getpagesize(), 1, &resident) == 0 &&
           resident & 1;
}

TEST(a_trim_returns_holes_and_keeps_contents)
{
    char *lower = take(3 * MIB, NULL), *hole = take(20 * MIB, NULL), *upper = take(3 * MIB, NULL);
    memset(lower, 1, 3 * MIB);
    memset(hole, 2, 20 * MIB);
    memset(upper, 3, 3 * MIB);
    give(hole);
    assert_true(is_resident(hole + 10 * MIB));
    OK(mleak_alloc_trim(heap));
    assert_false(is_resident(hole + 10 * MIB));
    assert_int_equal(stats().reserved, 8 * MIB);
    memset(take(20 * MIB, NULL), 4, 20 * MIB);
    assert_true(lower[3 * MIB - 1] == 1 && upper[0] == 3);
}

TEST(the_smallest_hole_that_fits_is_taken)
{
    enum { HOLES = 3000 };
    static char *holes[HOLES];
    for (size_t i = 0; i < HOLES; i++) {
        holes[i] = take(64 * (1 + i * 7 % 100), NULL);
        take(1, NULL);
    }
    OK(mleak_alloc_trim(heap));
    for (size_t i = 0; i < HOLES; i++)
        give(holes[i * 11 % HOLES]);
    for (size_t i = 0; i < HOLES; i++)
        assert_ptr_equal(take(64 * (1 + i * 7 % 100) - 63, NULL), holes[i]);
}

TEST(poison_is_not_a_number)
{
    OK(mleak_alloc_set_poison(heap, true));
    double *numbers = (double *)take(1000 * sizeof(double), NULL);
    assert_true(isnan(numbers[0]) && isnan(((float *)numbers)[1999]));
    memset(numbers, 0, 1000 * sizeof(double));
    give(numbers);
    assert_true(isnan(numbers[999]));
}

static atomic_bool stopping;

/* Returns non-NULL if a block was lost or overwritten. */
static void *churn(void *tag)
{
    char *blocks[16] = {0};
    size_t sizes[16] = {0};
    for (size_t i = 0; i < 20000 || !stopping; i++) {
        size_t slot = i * 7 % 16;
        char mark = (char)((uintptr_t)tag * 16 + slot);
        if (blocks[slot] && (blocks[slot][0] != mark || blocks[slot][sizes[slot] - 1] != mark))
            return heap;
        sizes[slot] = 1 + i * 7919 % 100000;
        if (mleak_alloc_free(heap, blocks[slot]) ||
            mleak_alloc_allocate(heap, sizes[slot], NULL, (void **)&blocks[slot]) ||
            (uintptr_t)blocks[slot] % 64)
            return heap;
        blocks[slot][0] = blocks[slot][sizes[slot] - 1] = mark;
    }
    return NULL;
}

/* It stays within records that the parent has made, as a sanitizer's malloc does not survive fork. */
static int be_the_child(char *inherited)
{
    void *block;
    alarm(60);
    if (strcmp(inherited, "parent") != 0 || mleak_alloc_free(heap, inherited) ||
        mleak_alloc_allocate(heap, 3 * MIB, NULL, &block))
        return 1;
    memset(block, 'c', 3 * MIB);
    return block != inherited;
}

TEST(threads_and_forks_keep_their_own_blocks)
{
    char *inherited = take(3 * MIB, NULL);
    memcpy(inherited, "parent", sizeof "parent");
    pthread_t threads[3];
    for (uintptr_t i = 0; i < 3; i++)
        OK(pthread_create(&threads[i], NULL, churn, (void *)i));
    int failures = 0;
    for (int i = 0, status; i < 30; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(be_the_child(inherited));
        failures += waitpid(child, &status, 0) != child || status;
    }
    stopping = true;
    for (int i = 0; i < 3; i++) {
        void *fault;
        failures += pthread_join(threads[i], &fault) || fault;
    }
    assert_int_equal(failures, 0);
    assert_string_equal(inherited, "parent");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_HOST(a_trim_returns_holes_and_keeps_contents), ON_HOST(the_smallest_hole_that_fits_is_taken),
        ON_HOST(poison_is_not_a_number), ON_HOST(threads_and_forks_keep_their_own_blocks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
