/* Marks for programs that mleak may trace. Nothing needs to be linked (but -ldl before glibc 2.34), and
 * without libmleak.so in LD_PRELOAD every call does nothing. Usable from C99 and C++. */
#ifndef MLEAK_MLEAK_H
#define MLEAK_MLEAK_H

#include <dlfcn.h>
#include <string.h>

typedef void (*mleak_entry_point)(void);

/* Not for direct use: finds one of the shim's functions, once. */
static inline mleak_entry_point mleak_find_(const char *name, void **cache)
{
    void *found = __atomic_load_n(cache, __ATOMIC_RELAXED);
    mleak_entry_point entry = 0;
    if (!found) {
        found = dlsym(0, name); /* RTLD_DEFAULT, which needs _GNU_SOURCE */
        if (!found) {
            dlerror();
            found = cache;
        }
        __atomic_store_n(cache, found, __ATOMIC_RELAXED);
    }
    if (found != cache)
        memcpy(&entry, &found, sizeof entry);
    return entry;
}

/* Marks the end of one repetition of the program's work: a training step, a request, an epoch.
 *
 * Given eight marks or more, mleak judges only what happens between the first and the last, and reports
 * growth per step. Any thread may call it; it cannot fail. */
static inline void mleak_step(void)
{
    static void *cache;
    mleak_entry_point mark = mleak_find_("mleak_mark_step", &cache);
    if (mark)
        mark();
}

#endif
