/* A leak and a bounded cache share one wrapper of malloc.
 * Needs: cc
 * Expect: leak heap
 * Usage: through_wrapper [fixed]
 */
#include "support.h"

enum { STEPS = 1000, CACHED = 100 };
static void *volatile cache[CACHED], *volatile log_entries[STEPS];

NOINLINE static void *xmalloc(size_t size)
{
    return keep(malloc(size));
}

int main(int argc, char **argv)
{
    for (int step = 0; step < STEPS; step++) {
        free(cache[step % CACHED]);
        cache[step % CACHED] = xmalloc(400000);
        log_entries[step] = xmalloc(has_argument(argc, argv, "fixed") ? 8 : 8000); /* culprit */
        work_for(100);
    }
}
