/* The malloc family. Blocks get no header, so they may come and go by routes that we never see. */
#include "shim/base/symbols.h"
#include "shim/hooks/hooks.h"
#include "shim/hooks/next.h"
#include "shim/tracker/blocks.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

void free_sized(void *block, size_t size);
void free_aligned_sized(void *block, size_t alignment, size_t size);

static void resolve_then_free(void *block);

/* Nothing is skipped before the constructor has allocated, so the fast paths find these resolved. */
static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
} next = {.free = resolve_then_free};

/* Serves dlsym while it is looking for the real allocator, and then the shim's constructor. Pointers that
 * loading libunwind left behind in the program's heap would hide blocks that the program later lost. */
static char bootstrap[128 << 10] __attribute__((aligned(16)));
static size_t bootstrap_used;
static bool resolving, malloc_was_called;

static bool is_bootstrap(const void *block)
{
    return (uintptr_t)block - (uintptr_t)bootstrap < sizeof bootstrap;
}

static void *bootstrap_allocate(size_t size)
{
    if (size >= sizeof bootstrap - bootstrap_used)
        return NULL;
    void *block = bootstrap + bootstrap_used;
    bootstrap_used += (size + 16) & ~(size_t)15;
    live_front_pin(block);
    return block;
}

/* Returns false within dlsym. The first call comes before any thread, since making one allocates. */
static bool resolve(void)
{
    if (LIKELY(next.malloc))
        return true;
    if (resolving)
        return false;
    resolving = true;
    next.free = NEXT(free);
    next.calloc = NEXT(calloc);
    next.realloc =
        NEXT(realloc); /* not later: dlerror calls it, and a dlsym then would free dlerror's state */
    next.malloc = NEXT(malloc);
    return true;
}

/* Returns NULL for a request that is the real allocator's. */
static void *allocate_early(size_t size)
{
    return !resolve() || this_thread.starting ? bootstrap_allocate(size) : NULL;
}

static void resolve_then_free(void *block)
{
    if (block && resolve())
        next.free(block);
}

SLOW_PATH static void *malloc_slowly(size_t size, const void *caller)
{
    if (UNLIKELY(!malloc_was_called))
        malloc_was_called = true;
    void *early = allocate_early(size);
    return early || !next.malloc ? early : block_allocated(next.malloc(size), size, caller, 0);
}

bool heap_hooks_are_reached(void)
{
    /* Comparing addresses would not do: a program that is not position-independent has a stub for malloc. */
    void *(*first_malloc)(size_t) = (__typeof__(first_malloc))find_symbol(RTLD_DEFAULT, "malloc");
    void (*first_free)(void *) = (__typeof__(first_free))find_symbol(RTLD_DEFAULT, "free");
    malloc_was_called = false;
    first_free(first_malloc(1));
    return malloc_was_called;
}

SLOW_PATH static void *allocate_aligned(size_t size, size_t alignment, const void *caller)
{
    return block_offered(NEXT(aligned_alloc)(alignment, size), size, caller);
}

void *heap_allocate(size_t size, size_t alignment, const void *caller)
{
    if (UNLIKELY(alignment))
        return allocate_aligned(size, alignment, caller);
    return sampler_skips(size) ? next.malloc(size) : malloc_slowly(size, caller);
}

SLOW_PATH static void free_slowly(void *block)
{
    if (is_bootstrap(block))
        return;
    block_freeing(block);
    next.free(block);
}

void heap_free(void *block)
{
    if (UNLIKELY(live_front_has(block)))
        free_slowly(block);
    else
        next.free(block);
}

EXPORT FAST_PATH void *malloc(size_t size)
{
    return sampler_skips(size) ? next.malloc(size) : malloc_slowly(size, CALLER);
}

EXPORT FAST_PATH __attribute__((flatten)) void free(void *block)
{
    heap_free(block);
}

EXPORT void free_sized(void *block, size_t size)
{
    (void)size;
    heap_free(block);
}

EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    (void)alignment, (void)size;
    heap_free(block);
}

EXPORT FAST_PATH void *calloc(size_t count, size_t size)
{
    /* A product that overflows makes the real call fail. */
    size_t total = count * size;
    if (sampler_skips(total))
        return next.calloc(count, size);
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    void *early = allocate_early(total);
    return early || !next.malloc ? early : block_allocated(next.calloc(count, size), total, CALLER, 0);
}

static void *reallocate(void *block, size_t size, const void *caller)
{
    if (!block)
        return heap_allocate(size, 0, caller);
    if (UNLIKELY(is_bootstrap(block))) {
        void *moved = heap_allocate(size, 0, caller);
        size_t available = (size_t)(bootstrap + sizeof bootstrap - (char *)block);
        return moved ? memmove(moved, block, MIN(size, available)) : NULL;
    }
    struct resize resize;
    resolve();
    if (!resize_begin(&resize, block, size))
        return next.realloc(block, size);
    void *moved = next.realloc(block, size);
    if (moved || !size)
        resize_end(&resize, moved, size, caller, 0);
    else
        resize_failed(&resize, size);
    return moved;
}

EXPORT void *realloc(void *block, size_t size)
{
    return reallocate(block, size, CALLER);
}

EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
    size_t total;
    if (!__builtin_mul_overflow(count, size, &total))
        return reallocate(block, total, CALLER);
    errno = ENOMEM;
    return NULL;
}

EXPORT FAST_PATH int posix_memalign(void **block, size_t alignment, size_t size)
{
    int error = NEXT(posix_memalign)(block, alignment, size);
    if (!error)
        block_offered(*block, size, CALLER);
    else if (error == ENOMEM)
        block_refused(size);
    return error;
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return block_offered(NEXT(aligned_alloc)(alignment, size), size, CALLER);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    return block_offered(NEXT(memalign)(alignment, size), size, CALLER);
}

EXPORT void *valloc(size_t size)
{
    return block_offered(NEXT(valloc)(size), size, CALLER);
}

EXPORT void *pvalloc(size_t size)
{
    size_t page = (size_t)getpagesize();
    return block_offered(NEXT(pvalloc)(size), (size + page - 1) & -page, CALLER);
}
