/*
 * Stresses jemalloc's own functions, which a library that finds them will use whichever allocator is loaded.
 * Planted: fn=leak_extended count=3 bytes=24576
 */
#include "support.h"

#include <stdint.h>

#define WEAK __attribute__((weak))
WEAK void *mallocx(size_t size, int flags);
WEAK void *rallocx(void *block, size_t size, int flags);
WEAK size_t xallocx(void *block, size_t size, size_t extra, int flags);
WEAK void dallocx(void *block, int flags);
WEAK void sdallocx(void *block, size_t size, int flags);

enum { ALIGN_256 = 8, ZEROED = 0x40 };

NOINLINE void leak_extended(void)
{
    char *zeroed = mallocx(8192, ZEROED | ALIGN_256);
    CHECK(!zeroed[8191] && (uintptr_t)zeroed % 256 == 0);
    CHECK(strcmp(rallocx(memcpy(mallocx(16, 0), "kept", 5), 8192, 0), "kept") == 0);
    CHECK(xallocx(mallocx(8192, 0), 8192, 0, 0) >= 8192);
    dallocx(malloc(100), 0);
    sdallocx(mallocx(100, 0), 100, 0);
    free(mallocx(100, 0));
}

int main(void)
{
    CHECK(mallocx);
    leak_extended();
    say_ok();
}
