/*
 * Stresses 100 forks while 3 threads allocate; each child allocates and _exits; atfork handlers
 * allocate too. The thread interleaving varies, the result does not.
 * Each child also calls dlopen, as a DataLoader worker does when it imports numpy.random.
 * Planted: fn=leak_after_forks count=10 bytes=40960
 */
#include "support.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

NOINLINE void leak_after_forks(void)
{
    LEAK_BLOCKS(10);
}
static atomic_int stop;
static void churn(void)
{
    free(keep(malloc(200)));
}
static void *worker(void *a)
{
    while (!stop) {
        for (int i = 0; i < 200; i++)
            churn();
        usleep(100);
    }
    return a;
}
int main(void)
{
    pthread_t t[3];
    pthread_atfork(churn, churn, churn);
    for (int i = 0; i < 3; i++)
        CHECK(!pthread_create(&t[i], 0, worker, 0));
    for (int i = 0; i < 100; i++) {
        int st;
        pid_t p = fork();
        if (!p) {
            for (int j = 1; j < 50; j++)
                free(keep(malloc(j * 50)));
            _exit(!dlopen("libm.so.6", RTLD_NOW));
        }
        CHECK(waitpid(p, &st, 0) == p && st == 0);
    }
    stop = 1;
    for (int i = 0; i < 3; i++)
        pthread_join(t[i], 0);
    leak_after_forks();
    say_ok();
}
