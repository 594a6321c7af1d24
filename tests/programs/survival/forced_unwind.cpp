/*
 * Stresses a C host (like python) loads a C++ plugin that throws, rethrows, and leaves threads
 * by pthread_exit and pthread_cancel through destructors. Breaks when libunwind's _Unwind_* get
 * mixed with libgcc's.
 * Planted: fn=leak_in_catch count=10 bytes=40960
 */
#include "support.h"

#include <dlfcn.h>
#include <pthread.h>
#ifdef PLUGIN
#include <stdexcept>
#endif

#ifdef PLUGIN
extern "C" {
NOINLINE void leak_in_catch(void)
{
    LEAK_BLOCKS(1);
}
}
static int destroyed;
struct Guard {
    void *p = keep(malloc(100));
    ~Guard()
    {
        free(p);
        destroyed++;
    }
};
static NOINLINE void thrower()
{
    Guard g;
    throw std::runtime_error("expected");
}
static void *exits(void *)
{
    Guard g;
    pthread_exit(nullptr);
}
static void *cancelled(void *)
{
    Guard g;
    for (;;)
        pause();
}
extern "C" void run(void)
{
    for (int i = 0; i < 10; i++) {
        try {
            try {
                thrower();
            } catch (...) {
                throw;
            }
        } catch (const std::exception &) {
            leak_in_catch();
        }
    }
    CHECK(destroyed == 10);
    fputs("throw done\n", stderr);
    pthread_once_t once = PTHREAD_ONCE_INIT; /* unwinds through a cleanup frame inside libc */
    try {
        pthread_once(&once, thrower);
    } catch (const std::exception &) {
    }
    CHECK(destroyed == 11);
    fputs("pthread_once done\n", stderr);
    pthread_t t;
    CHECK(!pthread_create(&t, nullptr, exits, nullptr) && !pthread_join(t, nullptr));
    CHECK(destroyed == 12);
    CHECK(!pthread_create(&t, nullptr, cancelled, nullptr) && !pthread_cancel(t) &&
          !pthread_join(t, nullptr));
    CHECK(destroyed == 13);
}
#else
int main(int, char **argv)
{
    call_in_plugin(argv[0], "_p.so", "run");
    say_ok();
}
#endif
