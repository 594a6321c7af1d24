/* A thread drops a block, and copies of its address stay just beneath the thread's first frames.
 * Needs: cc
 * Expect: leak heap
 */
#include "support.h"

#include <pthread.h>

NOINLINE static void lose(void)
{
    void *volatile copies[128];
    void *block = malloc(300); /* culprit */
    for (int i = 0; i < 128; i++)
        copies[i] = block;
    CHECK(copies[0]);
}

static void *run(void *unused)
{
    char room[256] = ""; /* for the frames of libc that end the thread */
    keep(room);
    lose();
    keep(room);
    return unused;
}

int main(void)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, run, NULL));
    CHECK(!pthread_join(thread, NULL));
}
