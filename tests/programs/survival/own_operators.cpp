/*
 * Stresses a program that replaces only the basic operator new and delete, with a header on each block. The
 * other forms must reach those, and not malloc and free.
 * Planted: fn=leak_through_own_new count=10 bytes=41120
 */
#include "support.h"

#include <new>

enum { HEADER = 16 };
static int live;

void *operator new(size_t size)
{
    live++;
    return static_cast<char *>(keep(malloc(size + HEADER))) + HEADER;
}

void operator delete(void *block) noexcept
{
    live--;
    free(static_cast<char *>(keep(block)) - HEADER);
}

extern "C" NOINLINE void leak_through_own_new()
{
    for (int i = 0; i < 10; i++)
        keep(new char[4096]);
}

int main()
{
    ::operator delete[](::operator new[](10));
    ::operator delete(::operator new(10, std::nothrow), std::nothrow);
    CHECK(live == 0);
    leak_through_own_new();
    CHECK(live == 10);
    say_ok();
}
