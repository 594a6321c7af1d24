/* Fills 100 MB of its own with no call that mleak hooks.
 * Usage: own_allocator mmap|huge|bss|brk|malloc|shared|array [frees|killed|ticking] */
#include "support.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>

enum { BLOCKS = 1000, BLOCK = 100000, POOL = 1 << 30 };

static char in_bss[POOL];

static char *make_pool(const char *kind)
{
    size_t size = strcmp(kind, "huge") ? POOL : (size_t)POOL << 8;
    int flags = (strcmp(kind, "shared") ? MAP_PRIVATE : MAP_SHARED) | MAP_ANONYMOUS | MAP_NORESERVE;
    if (!strcmp(kind, "bss"))
        return in_bss;
    if (!strcmp(kind, "brk"))
        return sbrk(POOL);
    if (!strcmp(kind, "malloc") || !strcmp(kind, "array"))
        return malloc(strcmp(kind, "array") ? POOL : BLOCKS * BLOCK);
    return mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0); /* culprit */
}

int main(int argc, char **argv)
{
    static char *volatile pool;
    CHECK(argc > 1 && (pool = make_pool(argv[1])) && pool != MAP_FAILED);
    for (long i = 0; i < BLOCKS; i++) {
        memset(pool + i * BLOCK, 1, BLOCK);
        for (clock_t end = clock() + 400; clock() < end;)
            continue;
        if (has_argument(argc, argv, "ticking"))
            close(open("/dev/null", O_RDONLY));
    }
    if (has_argument(argc, argv, "frees"))
        munmap(pool, POOL);
    if (has_argument(argc, argv, "killed"))
        raise(SIGKILL);
}
