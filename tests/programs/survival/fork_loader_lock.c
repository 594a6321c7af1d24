/*
 * Stresses fork while another thread is inside dl_iterate_phdr. The child inherits the loader
 * lock held for ever, so an unwinder that takes it hangs at the child's first malloc.
 * Planted: fn=leak_in_parent count=10 bytes=40960
 */
#include "support.h"

#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>

NOINLINE void leak_in_parent(void)
{
    LEAK_BLOCKS(10);
}
static sem_t inside, forked;
static int hold(struct dl_phdr_info *i, size_t n, void *a)
{
    sem_post(&inside);
    sem_wait(&forked);
    return 1;
}
static void *walker(void *a)
{
    dl_iterate_phdr(hold, 0);
    return a;
}
static NOINLINE void new_call_site(void)
{
    free(keep(malloc(300)));
}
int main(void)
{
    pthread_t t;
    int st;
    sem_init(&inside, 0, 0);
    sem_init(&forked, 0, 0);
    CHECK(!pthread_create(&t, 0, walker, 0));
    sem_wait(&inside);
    pid_t p = fork();
    if (!p) {
        new_call_site();
        _exit(0);
    }
    sem_post(&forked);
    pthread_join(t, 0);
    CHECK(waitpid(p, &st, 0) == p && st == 0);
    leak_in_parent();
    say_ok();
}
