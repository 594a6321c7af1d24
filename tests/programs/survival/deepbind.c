/*
 * Stresses an RTLD_DEEPBIND plugin binds malloc and free straight to libc, and blocks cross the
 * boundary both ways. Tools that replace the allocator or add headers crash. Surviving is enough.
 * Planted: none that symbol interposition can see
 */
#include "support.h"

#include <dlfcn.h>

#ifdef PLUGIN
NOINLINE void leak_in_deepbind(void)
{
    LEAK_BLOCKS(10);
}
void *plugin_alloc(void)
{
    return keep(malloc(500));
}
void plugin_free(void *p)
{
    free(p);
}
#else
NOINLINE void *handed_over(void)
{
    return keep(malloc(7168));
}
int main(int argc, char **argv)
{
    char path[4096];
    snprintf(path, sizeof path, "%s_p.so", argv[0]);
    void *h = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
    CHECK(h);
    free(((void *(*)(void))dlsym(h, "plugin_alloc"))());
    ((void (*)(void *))dlsym(h, "plugin_free"))(handed_over());
    ((void (*)(void))dlsym(h, "leak_in_deepbind"))();
    say_ok();
}
#endif
