/*
 * Stresses allocation before any constructor (.preinit_array, failing dlsym, 40 pthread keys, 60
 * atexit entries), in the last round of thread-key destructors, and a free in a late destructor
 * (late_block must NOT be reported).
 * Planted: fn=leak_in_key_dtor count=8 bytes=32768 not=late_block
 */
#include "support.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <string>
#include <thread>

static void *early, *late;
static pthread_key_t keys[40];
static void nothing(void)
{
}
extern "C" {
NOINLINE void leak_in_key_dtor(void)
{
    LEAK_BLOCKS(1);
}
NOINLINE void late_block(void)
{
    late = keep(malloc(7168));
}
}
static void key_dtor(void *v)
{
    long round = (long)v;
    free(keep(malloc(64)));
    if (round < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(keys[39], (void *)(round + 1));
    else
        leak_in_key_dtor();
}
static void setup(void)
{
    early = keep(calloc(1, 100));
    CHECK(!dlsym(RTLD_DEFAULT, "no_such_symbol") && dlerror());
    for (auto &k : keys)
        CHECK(!pthread_key_create(&k, key_dtor));
    for (int i = 0; i < 60; i++)
        atexit(nothing);
}
/* environ is still NULL here. Any argument moves the setup into main. */
static void preinit(int argc, char **, char **)
{
    if (argc == 1)
        setup();
}
__attribute__((section(".preinit_array"), used)) static auto preinit_entry = preinit;
__attribute__((destructor(101))) static void last(void)
{
    free(late);
}
int main(int argc, char **)
{
    if (argc > 1)
        setup();
    free(keep(realloc(early, 5000)));
    late_block();
    for (int i = 0; i < 8; i++)
        std::thread([] {
            thread_local std::string s(1000, 'x');
            keep(s.data());
            pthread_setspecific(keys[39], (void *)1);
        }).join();
    say_ok();
}
