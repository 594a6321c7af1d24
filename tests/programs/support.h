/* For the programs that the tests trace. */
#ifndef MLEAK_TESTS_SUPPORT_H
#define MLEAK_TESTS_SUPPORT_H

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

#define CHECK(condition)                                                            \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            _exit(1);                                                               \
        }                                                                           \
    } while (0)

#define LEAK_BLOCKS(count)                           \
    for (int leaked = 0; leaked < (count); leaked++) \
    CHECK(keep(malloc(4096)))

/* Makes a pointer escape, so that the compiler keeps the allocation, without storing it anywhere. */
static inline void *keep(void *pointer)
{
    __asm__ volatile("" : "+r"(pointer) : : "memory");
    return pointer;
}

static inline void say_ok(void)
{
    puts("ok");
    fflush(stdout);
}

/* Calls a function in the plugin whose path is the program's with a suffix. */
static inline void call_in_plugin(const char *program, const char *suffix, const char *function)
{
    char path[4096];
    snprintf(path, sizeof path, "%s%s", program, suffix);
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin);
    ((void (*)(void))dlsym(plugin, function))();
}

/* Uses that much processor time, however busy the machine is. */
static inline void work_for(long microseconds)
{
    clock_t end = clock() + microseconds * (CLOCKS_PER_SEC / 1000000);
    while (clock() < end)
        free(keep(malloc(64)));
}

static inline int has_argument(int argc, char **argv, const char *wanted)
{
    while (--argc > 0 && strcmp(argv[argc], wanted) != 0)
        continue;
    return argc > 0;
}

#endif
