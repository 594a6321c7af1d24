/*
 * Stresses a 16 KiB thread stack (big static TLS in the tool makes pthread_create fail), and
 * malloc with about 4 KiB of stack left (argv[1] sets another figure).
 * Planted: fn=leak_on_small_stack count=10 bytes=40960
 */
#include "support.h"

#include <alloca.h>
#include <pthread.h>

NOINLINE void leak_on_small_stack(void)
{
    LEAK_BLOCKS(10);
}
static long spare = 4096;
static void *body(void *a)
{
    pthread_attr_t at;
    void *low;
    size_t size;
    CHECK(!pthread_getattr_np(pthread_self(), &at) && !pthread_attr_getstack(&at, &low, &size));
    pthread_attr_destroy(&at);
    long burn = (char *)&at - (char *)low - spare;
    void *pad = keep(alloca(burn > 0 ? burn : 1));
    leak_on_small_stack();
    keep(pad);
    return a;
}
int main(int argc, char **argv)
{
    pthread_attr_t at;
    pthread_t t;
    if (argc > 1)
        spare = atol(argv[1]);
    pthread_attr_init(&at);
    CHECK(!pthread_attr_setstacksize(&at, 12288 + spare));
    CHECK(!pthread_create(&t, &at, body, 0) && !pthread_join(t, 0));
    say_ok();
}
