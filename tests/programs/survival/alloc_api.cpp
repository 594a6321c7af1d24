/*
 * Stresses every heap entry point and its contract (alignment, zeroing, overflow, a failed
 * realloc keeps its block, errno survives). Run it also with jemalloc or tcmalloc preloaded
 * before and after the tool: they define operator new themselves.
 * Planted: fn=leak_every_api count=12 bytes=49152
 */
#include "support.h"

#include <errno.h>
#include <malloc.h>
#include <new>
#include <stdint.h>

struct alignas(256) Wide {
    char b[4096];
};
struct Plain {
    char b[4096];
};
static char text[4096];

extern "C" NOINLINE void leak_every_api(void)
{
    void *p = nullptr;
    CHECK(keep(malloc(4096)));
    CHECK(keep(calloc(64, 64)));
    CHECK(keep(realloc(keep(malloc(8)), 4096)));
    CHECK(keep(reallocarray(keep(nullptr), 64, 64)));
    CHECK(posix_memalign(&p, 64, 4096) == 0 && keep(p));
    CHECK(keep(aligned_alloc(64, 4096)));
    CHECK(keep(memalign(64, 4096)));
    CHECK(keep(valloc(4096)));
    CHECK(keep(strdup(text)));
    CHECK(keep(new Plain));
    CHECK(keep(new (std::nothrow) char[4096]));
    CHECK(keep(new Wide));
    *(void *volatile *)&p = nullptr;
}
static NOINLINE void contracts(void)
{
    volatile size_t huge = SIZE_MAX / 2;
    char *p = (char *)keep(calloc(1, 100));
    CHECK(p[99] == 0 && malloc_usable_size(p) >= 100);
    CHECK(!keep(realloc(keep(p), huge)));
    CHECK(!keep(calloc(huge, 4)));
    errno = EDOM;
    free(keep(p));
    free(keep(nullptr));
    CHECK(*(volatile int *)&errno == EDOM);
    Wide *w = new Wide;
    CHECK((uintptr_t)keep(w) % 256 == 0);
    delete w;
}
int main(int argc, char **)
{
    memset(text, 'x', sizeof text - 1);
    leak_every_api();
    if (argc == 1)
        contracts(); /* any argument skips the calls that are meant to fail */
    say_ok();
}
