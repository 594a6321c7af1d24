/* Usage: cold_pages WARM_BLOCKS leak|huge|cache. On this program's clocks, each block after the first few
 * takes the kernel far longer to supply, as when a hypervisor has to find the pages. */
#include "own_clock.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { BLOCKS = 40, BLOCK = 4 << 20, HUGE_PAGE = 2 << 20, COLD_BLOCK_US = 40000, STEP_US = 2000 };

int main(int count, char **arguments)
{
    static void *volatile kept[BLOCKS], *volatile temporary;
    if (count != 3)
        return 2;
    long warm = strtol(arguments[1], NULL, 10);
    bool huge = strcmp(arguments[2], "huge") == 0, cache = strcmp(arguments[2], "cache") == 0;
    unsigned seed = 1;
    for (int step = 0, held = 0; step < (cache ? 6 : 1) * BLOCKS; step++) {
        int key = cache ? rand_r(&seed) % BLOCKS : step;
        if (!kept[key]) {
            kept[key] = aligned_alloc(HUGE_PAGE, BLOCK); /* culprit */
            madvise(kept[key], BLOCK, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
            memset(kept[key], 1, BLOCK);
            kernel_us += held++ < warm ? STEP_US / 2 : COLD_BLOCK_US;
        }
        user_us += STEP_US;
        free(temporary = malloc(BLOCK));
    }
    return 0;
}
