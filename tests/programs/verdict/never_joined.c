/* Threads end, but are neither joined nor detached.
 * Needs: cc
 * Expect: leak thread
 * Usage: never_joined [fixed]
 */
#include "support.h"

#include <pthread.h>

int main(int argc, char **argv)
{
    for (int trial = 0; trial < 100; trial++) {
        pthread_t thread;
        CHECK(!pthread_create(&thread, NULL, keep, NULL)); /* culprit */
        if (has_argument(argc, argv, "fixed"))
            CHECK(!(trial % 2 ? pthread_join(thread, NULL) : pthread_detach(thread)));
        work_for(1000);
    }
}
