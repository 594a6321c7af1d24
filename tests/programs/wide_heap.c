/* Fills 32 MiB of heap with blocks that mleak does not know, and loses one that it does. So the search for
 * that one goes through them all. */
#include "support.h"

extern void *unseen_malloc(size_t size) __asm__("__libc_malloc");

int main(void)
{
    enum { BLOCK = 8 << 10, BLOCKS = 4096 };
    for (int i = 0; i < BLOCKS; i++)
        memset(keep(unseen_malloc(BLOCK)), 1, BLOCK);
    LEAK_BLOCKS(1);
}
