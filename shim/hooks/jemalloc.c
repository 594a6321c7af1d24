/* jemalloc's own interface. Libraries test for these symbols to learn whether jemalloc is loaded, and will
 * now always find them, so without jemalloc each must still work. */
#include "shim/hooks/hooks.h"
#include "shim/hooks/next.h"
#include "shim/tracker/blocks.h"

#include <malloc.h>

void *mallocx(size_t size, int flags);
void *rallocx(void *block, size_t size, int flags);
size_t xallocx(void *block, size_t size, size_t extra, int flags);
size_t sallocx(const void *block, int flags);
void dallocx(void *block, int flags);
void sdallocx(void *block, size_t size, int flags);

enum { LOG_ALIGNMENT_MASK = 0x3f, ZEROED = 0x40 };

static void *imitate_mallocx(size_t size, int flags, const void *caller)
{
    size_t alignment = (size_t)1 << (flags & LOG_ALIGNMENT_MASK);
    void *block = heap_allocate(size, alignment > _Alignof(max_align_t) ? alignment : 0, caller);
    return block && flags & ZEROED ? memset(block, 0, malloc_usable_size(block)) : block;
}

EXPORT void *mallocx(size_t size, int flags)
{
    __typeof__(&mallocx) real = NEXT(mallocx);
    if (!real)
        return imitate_mallocx(size, flags, CALLER);
    void *block = real(size, flags);
    if (LIKELY(block))
        return block_offered(block, size, CALLER);
    block_refused(size); /* it does not set errno */
    return NULL;
}

EXPORT void *rallocx(void *block, size_t size, int flags)
{
    __typeof__(&rallocx) real = NEXT(rallocx);
    if (!real) {
        void *moved = imitate_mallocx(size, flags, CALLER);
        if (moved) {
            memcpy(moved, block, MIN(size, malloc_usable_size(block)));
            heap_free(block);
        }
        return moved;
    }
    struct resize resize;
    bool wanted = resize_begin(&resize, block, size);
    void *moved = real(block, size, flags);
    if (!moved)
        resize_failed(&resize, size);
    else if (wanted)
        resize_end(&resize, moved, size, CALLER, 0);
    return moved;
}

EXPORT size_t sallocx(const void *block, int flags)
{
    __typeof__(&sallocx) real = NEXT(sallocx);
    return real ? real(block, flags) : malloc_usable_size((void *)block);
}

EXPORT size_t xallocx(void *block, size_t size, size_t extra, int flags)
{
    __typeof__(&xallocx) real = NEXT(xallocx);
    size_t before = sallocx(block, flags), after = real ? real(block, size, extra, flags) : before;
    struct resize resize;
    if (after != before && resize_begin(&resize, block, after))
        resize_end(&resize, block, after, CALLER, 0);
    return after;
}

EXPORT void dallocx(void *block, int flags)
{
    __typeof__(&dallocx) real = NEXT(dallocx);
    if (!real) {
        heap_free(block);
        return;
    }
    block_freeing(block);
    real(block, flags);
}

EXPORT void sdallocx(void *block, size_t size, int flags)
{
    __typeof__(&sdallocx) real = NEXT(sdallocx);
    if (!real) {
        heap_free(block);
        return;
    }
    block_freeing(block);
    real(block, size, flags);
}
