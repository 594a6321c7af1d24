#include "allocator/core/lanes.h"

#include "allocator/base/errors.h"
#include "allocator/core/regions.h"

#include <stdlib.h>

/* CUDA's two special handles. Real ones are aligned pointers, so odd numbers are free to name threads. */
enum { LEGACY_STREAM = 1, PER_THREAD_STREAM = 2 };

static uintptr_t own_per_thread_stream(void)
{
    static uintptr_t latest = LEGACY_STREAM;
    static __thread uintptr_t own;
    if (!own)
        own = __atomic_add_fetch(&latest, 2, __ATOMIC_RELAXED);
    return own;
}

uintptr_t stream_identity(const mleak_heap *heap, void *handle)
{
    uintptr_t stream = (uintptr_t)handle;
    if (!heap->backend->streams || stream <= LEGACY_STREAM)
        return 0;
    return stream == PER_THREAD_STREAM ? own_per_thread_stream() : stream;
}

/* Another thread's default stream has no handle here, but the legacy stream waits for it. */
void *stream_handle(uintptr_t stream)
{
    if (stream % 2 == 0)
        return (void *)stream;
    return stream == own_per_thread_stream() ? (void *)PER_THREAD_STREAM : NULL;
}

static __attribute__((noinline)) struct lane *bring_to_front(mleak_heap *heap, uintptr_t stream,
                                                             struct pool *pool)
{
    struct lane **link = &heap->lanes, *lane;
    while ((lane = *link) && (lane->stream != stream || lane->pool != pool))
        link = &lane->next;
    if (lane) {
        *link = lane->next;
    } else {
        if (!(lane = calloc(1, sizeof *lane)))
            return NULL;
        lane->stream = stream;
        lane->pool = pool;
        lane->small.lane = lane->large.lane = lane;
    }
    lane->next = heap->lanes;
    return heap->lanes = lane;
}

struct lane *lane_for(mleak_heap *heap, uintptr_t stream, struct pool *pool)
{
    struct lane *lane = heap->lanes;
    return lane && lane->stream == stream && lane->pool == pool ? lane : bring_to_front(heap, stream, pool);
}

static void shrink(mleak_heap *heap, struct lane *lane, size_t target)
{
    if (lane->pool && lane->pool->graphs)
        return;
    regions_shrink(heap, &lane->large, target);
    regions_shrink(heap, &lane->small, target);
}

static void reverse(mleak_heap *heap)
{
    struct lane *reversed = NULL;
    for (struct lane *lane = heap->lanes, *next; lane; lane = next) {
        next = lane->next;
        lane->next = reversed;
        reversed = lane;
    }
    heap->lanes = reversed;
}

void lanes_shrink(mleak_heap *heap, size_t target)
{
    reverse(heap);
    for (struct lane *lane = heap->lanes; lane; lane = lane->next)
        shrink(heap, lane, target);
    reverse(heap);
}

void lanes_drop_empty(mleak_heap *heap)
{
    for (struct lane **link = &heap->lanes, *lane; (lane = *link);) {
        if (lane->small.regions || lane->large.regions || lane->oldest) {
            link = &lane->next;
        } else {
            *link = lane->next;
            free(lane);
        }
    }
}

__attribute__((noinline)) mleak_alloc_status lanes_diagnose(const mleak_heap *heap, uintptr_t address,
                                                            mleak_alloc_status if_freed)
{
    const struct block *block = NULL;
    for (const struct lane *lane = heap->lanes; lane && !block; lane = lane->next)
        if (!(block = regions_search(&lane->small, address)))
            block = regions_search(&lane->large, address);
    if (!block)
        return fail(MLEAK_ALLOC_FOREIGN_POINTER, "%p is not in this heap's memory", (void *)address);
    if (block->state == BLOCK_LIVE)
        return fail(MLEAK_ALLOC_INTERIOR_POINTER, "%p is %zu bytes into the block of %zu at %p",
                    (void *)address, address - block->start, block->requested, (void *)block->start);
    if (address % heap->backend->alignment)
        return fail(MLEAK_ALLOC_INTERIOR_POINTER, "%p is inside freed memory", (void *)address);
    return fail(if_freed, "%p has been freed already", (void *)address);
}
