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
        size_t size = LARGE + step * 2 * PIN;
        void *features = memset(malloc(size), 1, size);
        /* A result is made in a buffer that no hole can take, and then trimmed. */
        if (!has_argument(argc, argv, "fixed"))
            results[step] = realloc(keep(malloc(size)), PIN);
        work_for(500);
        free(keep(features));
    }
}
