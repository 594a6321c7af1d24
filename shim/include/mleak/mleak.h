/* Marks for programs that mleak may trace. Nothing needs to be linked (but -ldl before glibc 2.34), and
 * without libmleak.so in LD_PRELOAD every call does nothing. Usable from C99 and C++. */
#ifndef MLEAK_MLEAK_H
#define MLEAK_MLEAK_H

#include <dlfcn.h>
#include <stddef.h>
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

/* A pool hands out blocks from larger segments, and mleak sees only the segments. Told of the blocks, it
 * gives each a stack, and reports the pool's live bytes against its reserved ones.
 *
 * Any thread may call these, also with the pool's own lock held. None can fail, and all accept a pool of 0.
 */
typedef unsigned mleak_pool_id;

enum mleak_pool_memory { MLEAK_POOL_HOST, MLEAK_POOL_GPU, MLEAK_POOL_PINNED };

/* The same arguments give the same pool. `device` counts only for GPU memory, and the first 47 bytes of
 * `name`. Returns 0 without the shim, and after 255 pools. The first call takes the dynamic loader's lock. */
static inline mleak_pool_id mleak_pool(const char *name, enum mleak_pool_memory memory, int device)
{
    static void *cache;
    mleak_entry_point entry = mleak_find_("mleak_name_pool", &cache);
    return entry ? ((mleak_pool_id(*)(const char *, int, int))entry)(name, (int)memory, device) : 0;
}

/* Not for direct use. */
enum { MLEAK_ALLOCATED_, MLEAK_FREED_, MLEAK_FREED_ALL_, MLEAK_SEGMENT_, MLEAK_RESERVED_, MLEAK_FAILED_ };

static inline void mleak_tell_(mleak_pool_id pool, int event, const void *address, size_t size)
{
    static void *cache;
    mleak_entry_point entry = pool ? mleak_find_("mleak_pool_event", &cache) : 0;
    if (entry)
        ((void (*)(mleak_pool_id, int, const void *, size_t))entry)(pool, event, address, size);
}

static inline void mleak_pool_allocated(mleak_pool_id pool, const void *block, size_t size)
{
    mleak_tell_(pool, MLEAK_ALLOCATED_, block, size);
}

/* Call it before another thread can be given the block. */
static inline void mleak_pool_freed(mleak_pool_id pool, const void *block)
{
    mleak_tell_(pool, MLEAK_FREED_, block, 0);
}

/* For an arena that is reset or destroyed as a whole. */
static inline void mleak_pool_freed_all(mleak_pool_id pool)
{
    mleak_tell_(pool, MLEAK_FREED_ALL_, 0, 0);
}

/* Says that the pool has just obtained this memory, which must not be counted beside its blocks. It is needed
 * only for a segment from malloc, or from another pool, whose first block does not begin where it does. */
static inline void mleak_pool_segment(mleak_pool_id pool, const void *segment, size_t size)
{
    mleak_tell_(pool, MLEAK_SEGMENT_, segment, size);
}

/* States all that the pool now holds, in use or not. Without it, the pool's segments are summed. */
static inline void mleak_pool_reserved(mleak_pool_id pool, size_t total)
{
    mleak_tell_(pool, MLEAK_RESERVED_, 0, total);
}

/* The pool has had to refuse a block. The report shows what held the memory at this moment. */
static inline void mleak_pool_failed(mleak_pool_id pool, size_t size)
{
    mleak_tell_(pool, MLEAK_FAILED_, 0, size);
}

#endif
