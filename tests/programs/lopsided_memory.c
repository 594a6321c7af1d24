/* Has one block that mleak knows, and 32 MiB that it does not. With ROOT_IN_HEAP set, the only pointer to the
 * block is in the heap and the bulk is mapped. Otherwise it is the other way round. */
#include "support.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

extern void *unseen_malloc(size_t size) __asm__("__libc_malloc");

enum { PART = 8 << 10, PARTS = 4096 };

static void *take(size_t size, int from_heap)
{
    long protection = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_ANONYMOUS;
    return memset(from_heap ? unseen_malloc(size)
                            : (void *)syscall(SYS_mmap, 0L, size, protection, flags, -1L, 0L),
                  1, size);
}

int main(void)
{
    int root_in_heap = getenv("ROOT_IN_HEAP") != NULL;
    void *volatile *root = take(PART, root_in_heap);
    *root = malloc(100);
    for (int i = 0; i < PARTS; i++)
        keep(take(PART, !root_in_heap));
    return 0;
}
