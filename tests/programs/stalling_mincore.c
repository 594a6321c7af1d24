/* Preloaded, it makes one reading so dear that the budget allows no other for the rest of a short job. */
#include <dlfcn.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static __typeof__(mincore) *next;

__attribute__((constructor)) static void find_next(void)
{
    next = (__typeof__(next))dlsym(RTLD_NEXT, "mincore");
}

int mincore(void *start, size_t length, unsigned char *resident)
{
    static int calls;
    /* libunwind asks about single pages, outside any reading. */
    if (length != (size_t)getpagesize() && !calls++)
        for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
            continue;
    return next(start, length, resident);
}
