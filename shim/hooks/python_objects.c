/* Python's small objects. They come from its own pools, where whoever happens to need a new arena would get
 * the blame for everyone's objects. Larger ones pass on to malloc, and are recorded there, unless the pools
 * are mimalloc's. */
#include "common/folder.h"
#include "cpython/pools.h"
#include "shim/base/object_pools.h"
#include "shim/base/symbols.h"
#include "shim/gauges/gauges.h"
#include "shim/hooks/hooks.h"
#include "shim/snapshot/stores.h"
#include "shim/stack/python.h"
#include "shim/tracker/blocks.h"
#include "shim/tracker/events.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/state.h"

#include <dlfcn.h>

enum domain { RAW_DOMAIN, MEMORY_DOMAIN, OBJECT_DOMAIN, DOMAIN_COUNT };

struct allocator { /* PyMemAllocatorEx */
    void *context;
    void *(*malloc)(void *, size_t);
    void *(*calloc)(void *, size_t, size_t);
    void *(*realloc)(void *, void *, size_t);
    void (*free)(void *, void *);
};

struct arena_allocator { /* PyObjectArenaAllocator */
    void *context;
    void *(*allocate)(void *, size_t);
    void (*free)(void *, void *, size_t);
};

static struct {
    void (*get)(int, struct allocator *), (*set)(int, struct allocator *);
    void (*get_arenas)(struct arena_allocator *), (*set_arenas)(struct arena_allocator *);
} api;

static struct allocator real[DOMAIN_COUNT];
static struct arena_allocator real_arenas;
static size_t largest_pooled = LARGEST_POOLED;

static bool is_pooled(size_t size)
{
    return size - 1 < largest_pooled;
}

/* Makes a call during which the hooks beneath record nothing new. */
#define WITHIN_ALLOCATOR(call)                 \
    __extension__({                            \
        bool outer = this_thread.in_allocator; \
        this_thread.in_allocator = true;       \
        void *result = (call);                 \
        this_thread.in_allocator = outer;      \
        result;                                \
    })

SLOW_PATH static void *malloc_slowly(const struct allocator *pool, void *context, size_t size)
{
    return block_allocated(WITHIN_ALLOCATOR(pool->malloc(context, size)), size, NULL, ENTRY_OBJECT);
}

static void *pool_calloc(const struct allocator *pool, void *context, size_t count, size_t size)
{
    if (!is_pooled(count * size) || sampler_skips(count * size))
        return pool->calloc(context, count, size);
    return block_allocated(WITHIN_ALLOCATOR(pool->calloc(context, count, size)), count * size, NULL,
                           ENTRY_OBJECT);
}

SLOW_PATH static void *realloc_slowly(const struct allocator *pool, void *context, void *object, size_t size)
{
    if (!is_pooled(size)) {
        object_release(object);
        return pool->realloc(context, object, size);
    }
    struct resize resize;
    bool wanted = resize_begin(&resize, object, size);
    void *moved = WITHIN_ALLOCATOR(pool->realloc(context, object, size));
    if (!moved)
        resize_failed(&resize, size);
    else if (wanted)
        resize_end(&resize, moved, size, NULL, ENTRY_OBJECT);
    return moved;
}

static inline void *pool_realloc(const struct allocator *pool, void *context, void *object, size_t size)
{
    if (UNLIKELY(live_may_have_block(object)))
        return realloc_slowly(pool, context, object, size);
    if (!is_pooled(size))
        return pool->realloc(context, object, size);
    bool skipped = this_thread.in_allocator || sampler_skips(size);
    void *moved = WITHIN_ALLOCATOR(pool->realloc(context, object, size));
    return skipped ? moved : block_allocated(moved, size, NULL, ENTRY_OBJECT);
}

SLOW_PATH static void free_slowly(const struct allocator *pool, void *context, void *object)
{
    block_release(object);
    pool->free(context, object);
}

/* Makes an allocation that whichever hook meets it will record, if it may be a container's store. */
#define AS_STORE(size, call)                          \
    __extension__({                                   \
        size_t small_below = this_thread.small_below; \
        bool is_store = store_sets_record(size);      \
        if (is_store)                                 \
            this_thread.small_below = 0;              \
        this_thread.in_store = is_store;              \
        void *store = (call);                         \
        this_thread.in_store = false;                 \
        if (is_store)                                 \
            this_thread.small_below = small_below;    \
        store;                                        \
    })

static inline void *pool_malloc(const struct allocator *pool, void *context, size_t size)
{
    if (!is_pooled(size) || sampler_skips(size))
        return pool->malloc(context, size);
    return malloc_slowly(pool, context, size);
}

SLOW_PATH static void *malloc_store(const struct allocator *pool, void *context, size_t size)
{
    return AS_STORE(size, pool_malloc(pool, context, size));
}

SLOW_PATH static void *realloc_store(const struct allocator *pool, void *context, void *object, size_t size)
{
    return AS_STORE(size, pool_realloc(pool, context, object, size));
}

/* The wrappers keep the original's context, so a thread that sees them half installed comes to no harm. */
#define DEFINE_WRAPPERS(name, domain)                                                                    \
    static void *name##_malloc(void *context, size_t size)                                               \
    {                                                                                                    \
        if (UNLIKELY(size >= stores_from.allocated))                                                     \
            return malloc_store(&real[domain], context, size);                                           \
        return pool_malloc(&real[domain], context, size);                                                \
    }                                                                                                    \
    static void *name##_calloc(void *context, size_t count, size_t size)                                 \
    {                                                                                                    \
        return pool_calloc(&real[domain], context, count, size);                                         \
    }                                                                                                    \
    static void *name##_realloc(void *context, void *object, size_t size)                                \
    {                                                                                                    \
        if (UNLIKELY(size >= stores_from.resized))                                                       \
            return realloc_store(&real[domain], context, object, size);                                  \
        return pool_realloc(&real[domain], context, object, size);                                       \
    }                                                                                                    \
    static void name##_free(void *context, void *object)                                                 \
    {                                                                                                    \
        if (UNLIKELY(live_may_have_block(object)))                                                       \
            free_slowly(&real[domain], context, object);                                                 \
        else                                                                                             \
            real[domain].free(context, object);                                                          \
    }                                                                                                    \
    static const struct allocator name##_wrappers = {NULL, name##_malloc, name##_calloc, name##_realloc, \
                                                     name##_free};

DEFINE_WRAPPERS(memory, MEMORY_DOMAIN)
DEFINE_WRAPPERS(object, OBJECT_DOMAIN)

static const struct allocator *const wrappers_of[] = {
    [MEMORY_DOMAIN] = &memory_wrappers, [OBJECT_DOMAIN] = &object_wrappers};
static void *(*pymalloc)(void *, size_t);
static bool has_stepped_aside[DOMAIN_COUNT];

/* While the shim rests, these calls are all that it hears of small objects. */
static void note_arena(void *arena, size_t size, bool is_new)
{
    gauges_add_object_arenas(is_new ? (int64_t)size : -(int64_t)size);
    if (!tracker_enter()) {
        object_pools_lose_track();
        return;
    }
    if (is_new)
        object_pools_add_arena((uintptr_t)arena, size);
    else
        object_pools_remove_arena((uintptr_t)arena);
    if (is_resting(&tracker.rest)) {
        tracker_tick();
        tracker_leave_heap();
    } else {
        tracker_leave();
    }
}

static void *allocate_arena(void *context, size_t size)
{
    void *arena = WITHIN_ALLOCATOR(real_arenas.allocate(context, size));
    if (arena)
        note_arena(arena, size, true);
    return arena;
}

static void free_arena(void *context, void *arena, size_t size)
{
    /* Threads' frames live in arenas too. Passing through the lock waits for any thread that is reading its
     * own, and shows the tracker that finalization has begun before they go. */
    note_arena(arena, size, false);
    real_arenas.free(context, arena, size);
}

static void wrap(enum domain domain)
{
    struct allocator wrappers = *wrappers_of[domain];
    wrappers.context = real[domain].context;
    api.set((int)domain, &wrappers);
}

/* Another tracer, such as tracemalloc, wraps what it finds and later puts that back. So the wrappers step
 * aside only from the top, and go back only where they are sure not to lie beneath already. */
static bool set_wrapped(bool wanted)
{
    bool has_changed = false;
    for (enum domain domain = MEMORY_DOMAIN; domain < DOMAIN_COUNT; domain++) {
        struct allocator top;
        api.get((int)domain, &top);
        if (top.malloc == wrappers_of[domain]->malloc) {
            has_stepped_aside[domain] = !wanted && real[domain].malloc == pymalloc;
            if (has_stepped_aside[domain])
                api.set((int)domain, &real[domain]);
            has_changed |= has_stepped_aside[domain];
        } else if (wanted && (has_stepped_aside[domain] || top.malloc == pymalloc)) {
            real[domain] = top;
            wrap(domain);
            has_stepped_aside[domain] = false;
            has_changed = true;
        }
    }
    return has_changed;
}

static void install(void)
{
    for (int domain = 0; domain < DOMAIN_COUNT; domain++)
        api.get(domain, &real[domain]);
    api.get_arenas(&real_arenas);
    api.set_arenas(&(struct arena_allocator){real_arenas.context, allocate_arena, free_arena});
    /* Without pools, malloc sees every object already. */
    const char *choice = variable("PYTHONMALLOC");
    if ((choice && strncmp(choice, "malloc", 6) == 0) ||
        (real[OBJECT_DOMAIN].malloc == real[RAW_DOMAIN].malloc && !real[RAW_DOMAIN].context))
        return;
    if (python.uses_mimalloc)
        largest_pooled = SIZE_MAX;
    wrap(MEMORY_DOMAIN);
    wrap(OBJECT_DOMAIN);
    /* Python's debugging hooks have a context, and move each object within its block. */
    if (!real[OBJECT_DOMAIN].context && !python.uses_mimalloc) {
        pymalloc = real[OBJECT_DOMAIN].malloc;
        rest_on_wrapping(set_wrapped);
    }
}

void python_hooks_start(void)
{
    if (!python.readable)
        return;
    api.get = (__typeof__(api.get))find_symbol(RTLD_DEFAULT, "PyMem_GetAllocator");
    api.set = (__typeof__(api.set))find_symbol(RTLD_DEFAULT, "PyMem_SetAllocator");
    api.get_arenas = (__typeof__(api.get_arenas))find_symbol(RTLD_DEFAULT, "PyObject_GetArenaAllocator");
    api.set_arenas = (__typeof__(api.set_arenas))find_symbol(RTLD_DEFAULT, "PyObject_SetArenaAllocator");
    if (api.get && api.set && api.get_arenas && api.set_arenas)
        tracker_on_python_ready(install);
}
