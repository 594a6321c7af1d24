/* Small blocks that stay are placed between large ones that go, each larger than the last.
 * Needs: cc
 * Expect: fragmentation
 * Usage: fragmenting [fixed]
 */
#include "support.h"

#include <malloc.h>

enum { STEPS = 200, LARGE = 400000, PIN = 2048 };
static void *volatile results[STEPS];

int main(int argc, char **argv)
{
    mallopt(M_MMAP_THRESHOLD, 16 * LARGE);
    for (size_t step = 0; step < STEPS; step++) {
        /* Aligned, as tensors are: a hole that one leaves is too small for the next. */
        void *features = memset(memalign(64, LARGE), 1, LARGE);
        if (!has_argument(argc, argv, "fixed"))
            results[step] = malloc(PIN);
        work_for(500);
        free(keep(features));
    }
}
