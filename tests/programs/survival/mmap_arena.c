/*
 * Stresses memory that never passes malloc, as with a static mimalloc: a 1 GiB PROT_NONE
 * reservation (reserve_only, not memory in use), and mappings that are grown by mremap and then
 * partly unmapped.
 * Planted: fn=leak_mappings count=4 bytes=262144 not=reserve_only
 */
#include "support.h"

#include <sys/mman.h>

#define K 1024
NOINLINE void reserve_only(void)
{
    CHECK(mmap(0, 1ul << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED);
}
NOINLINE void leak_mappings(void)
{
    for (int i = 0; i < 4; i++) {
        char *p = mmap(0, 32 * K, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        p = mremap(p, 32 * K, 128 * K, MREMAP_MAYMOVE);
        CHECK(p != MAP_FAILED);
        memset(p, 1, 128 * K);
        CHECK(!munmap(p, 32 * K) && !munmap(p + 96 * K, 32 * K)); /* the middle 64 KiB stays */
    }
}
int main(void)
{
    reserve_only();
    leak_mappings();
    say_ok();
}
