/*
 * Stresses a plugin leaks and is unloaded, then a different plugin is loaded at the same address
 * and allocates without leaking. The report must name leak_in_unloaded, not innocent_function.
 * Planted: fn=leak_in_unloaded count=10 bytes=40960 not=innocent_function
 */
#include "support.h"

#include <dlfcn.h>

#ifdef PLUGIN
NOINLINE void PLUGIN(int release)
{
    for (int i = 0; i < 10; i++) {
        void *p = keep(malloc(4096));
        if (release)
            free(p);
    }
}
#else
static void *call(const char *self, const char *suffix, const char *fn, int release)
{
    char path[4096];
    snprintf(path, sizeof path, "%s%s", self, suffix);
    void *h = dlopen(path, RTLD_NOW);
    CHECK(h);
    ((void (*)(int))dlsym(h, fn))(release);
    return h;
}
int main(int argc, char **argv)
{
    CHECK(!dlclose(call(argv[0], "_a.so", "leak_in_unloaded", 0)));
    call(argv[0], "_b.so", "innocent_function", 1);
    say_ok();
}
#endif
