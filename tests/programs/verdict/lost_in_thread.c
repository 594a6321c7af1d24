/* A thread drops a block, and its stack is kept for the next thread.
 * Needs: cc
 * Expect: leak heap
 * Usage: lost_in_thread [fixed]
 */
#include "support.h"

#include <pthread.h>

static void *run(void *fixed)
{
    void *block = keep(malloc(300)); /* culprit */
    if (fixed)
        free(block);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, run, has_argument(argc, argv, "fixed") ? argv : NULL));
    CHECK(!pthread_join(thread, NULL));
}
