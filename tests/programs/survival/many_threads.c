/*
 * Stresses 256 threads that allocate at once, and free each other's blocks.
 * Planted: fn=leak_in_each_thread count=256 bytes=1048576 not=pass_on
 */
#include "support.h"

#include <pthread.h>

enum { THREADS = 256 };
static pthread_barrier_t start;
static void *passed;

NOINLINE void leak_in_each_thread(void)
{
    LEAK_BLOCKS(1);
}

NOINLINE void pass_on(size_t size)
{
    free(__atomic_exchange_n(&passed, realloc(keep(malloc(8)), size), __ATOMIC_ACQ_REL));
}

static void *run(void *unused)
{
    pthread_barrier_wait(&start);
    for (size_t i = 1; i <= 300; i++)
        pass_on(i * 8);
    leak_in_each_thread();
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&threads[i], NULL, run, NULL));
    for (int i = 0; i < THREADS; i++)
        CHECK(!pthread_join(threads[i], NULL));
    free(passed);
    say_ok();
}
