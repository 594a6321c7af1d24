/*
 * Stresses a library dlopens a sibling by bare name through its own RUNPATH, as cuDNN does. A
 * dlopen wrapper becomes the caller, so the RUNPATH is lost and the load fails.
 * Planted: fn=leak_in_leaf count=10 bytes=40960
 */
#include "support.h"

#include <dlfcn.h>

#if defined LEAF
NOINLINE void leak_in_leaf(void)
{
    LEAK_BLOCKS(10);
}
#elif defined MIDDLE
void middle(void)
{
    void *h = dlopen("libleaf.so", RTLD_NOW);
    CHECK(h);
    ((void (*)(void))dlsym(h, "leak_in_leaf"))();
}
#else
int main(int argc, char **argv)
{
    call_in_plugin(argv[0], "_mid.so", "middle");
    say_ok();
}
#endif
