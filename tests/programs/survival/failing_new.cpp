/*
 * Stresses operator new's failure in a plugin of a C program, as under Python: the new-handler must run, and
 * bad_alloc must be thrown.
 * Planted: fn=leak_after_failure count=10 bytes=40960
 */
#include "support.h"

#ifdef PLUGIN
#include <cstdint>
#include <new>

static int handled;

extern "C" NOINLINE void leak_after_failure()
{
    for (int i = 0; i < 10; i++)
        keep(new char[4096]);
}

extern "C" void run()
{
    volatile size_t huge = SIZE_MAX / 4;
    std::set_new_handler([] {
        handled++;
        std::set_new_handler(nullptr);
    });
    try {
        keep(::operator new(huge));
    } catch (const std::bad_alloc &) {
        handled++;
    }
    CHECK(handled == 2 && !::operator new(huge, std::nothrow));
    leak_after_failure();
}
#else
int main(int, char **argv)
{
    call_in_plugin(argv[0], "_p.so", "run");
    say_ok();
}
#endif
