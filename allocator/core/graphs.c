#include "allocator/core/graphs.h"

#include "allocator/base/errors.h"

#include <inttypes.h>
#include <stdlib.h>

/* A released pool's name is free again: its last replay may still be running. */
static struct pool *find(const mleak_heap *heap, mleak_graph_pool name)
{
    struct pool *pool = heap->pools;
    while (pool &&
           (pool->name.high != name.high || pool->name.low != name.low || !pool->graphs || pool->unannounced))
        pool = pool->next;
    return pool;
}

static struct pool *add(mleak_heap *heap)
{
    struct pool *pool = calloc(1, sizeof *pool);
    if (pool) {
        pool->next = heap->pools;
        pool->first_epoch = heap->epoch + 1;
        heap->pools = pool;
    }
    return pool;
}

static mleak_alloc_status misuse(mleak_graph_pool name, const char *problem)
{
    return fail(MLEAK_ALLOC_INVALID_ARGUMENT, "graph pool (%" PRIu64 ", %" PRIu64 ") %s", name.high, name.low,
                problem);
}

mleak_alloc_status graphs_begin(mleak_heap *heap, mleak_graph_pool name)
{
    if (!heap->backend->streams)
        return misuse(name, "cannot be in host memory");
    struct pool *pool = find(heap, name);
    if (pool && pool->open)
        return misuse(name, "is in a capture already");
    if (!pool && !(pool = add(heap)))
        return fail_for_records();
    pool->name = name;
    pool->thread = pthread_self();
    pool->open = true;
    pool->bound = false;
    pool->graphs++;
    pool->last_epoch = UINT32_MAX;
    heap->epoch++;
    heap->open_captures++;
    return MLEAK_ALLOC_OK;
}

static void close_capture(mleak_heap *heap, struct pool *pool)
{
    pool->open = pool->bound = false;
    pool->last_epoch = heap->epoch;
    heap->open_captures--;
}

mleak_alloc_status graphs_end(mleak_heap *heap, mleak_graph_pool name)
{
    struct pool *pool = find(heap, name);
    if (!pool || !pool->open)
        return misuse(name, "is not in a capture");
    close_capture(heap, pool);
    return MLEAK_ALLOC_OK;
}

mleak_alloc_status graphs_release(mleak_heap *heap, mleak_graph_pool name)
{
    struct pool *pool = find(heap, name);
    if (!pool)
        return misuse(name, "has no graph to release");
    /* A capture that failed may never be ended. */
    if (--pool->graphs == 0 && pool->open)
        close_capture(heap, pool);
    return MLEAK_ALLOC_OK;
}

/* A capture has no id yet when it is announced, so the two are matched when its stream is first seen: by
 * thread, or else by there being only one candidate. */
static struct pool *match(const mleak_heap *heap, uint64_t capture)
{
    struct pool *own = NULL, *other = NULL;
    unsigned own_count = 0, other_count = 0;
    for (struct pool *pool = heap->pools; pool; pool = pool->next) {
        if (pool->bound && pool->capture == capture)
            return pool;
        if (!pool->open || pool->bound)
            continue;
        if (pthread_equal(pool->thread, pthread_self()))
            own = pool, own_count++;
        else
            other = pool, other_count++;
    }
    if (own_count)
        return own_count == 1 ? own : NULL;
    return other_count == 1 ? other : NULL;
}

mleak_alloc_status graphs_pool_of(mleak_heap *heap, void *stream, struct pool **pool)
{
    struct backend *backend = heap->backend;
    uint64_t capture;
    *pool = NULL;
    if (!backend->streams || heap->inherited || !backend->streams->is_capturing(backend, stream, &capture))
        return MLEAK_ALLOC_OK;
    if (!(*pool = match(heap, capture))) {
        if (!(*pool = add(heap)))
            return fail_for_records();
        (*pool)->unannounced = true;
        (*pool)->graphs = 1;
        heap->epoch++;
    }
    (*pool)->bound = true;
    (*pool)->capture = capture;
    if ((*pool)->unannounced)
        (*pool)->last_epoch = heap->epoch;
    return MLEAK_ALLOC_OK;
}

void graphs_mark(const mleak_heap *heap, struct block *block)
{
    if (!block->first_epoch)
        block->first_epoch = heap->epoch;
    block->last_epoch = heap->epoch;
}

bool graphs_hold(const mleak_heap *heap, const struct block *block)
{
    for (const struct pool *pool = heap->pools; pool; pool = pool->next)
        if (pool->graphs && pool->first_epoch <= block->last_epoch && block->first_epoch <= pool->last_epoch)
            return true;
    return false;
}

static bool has_cache(const mleak_heap *heap, const struct pool *pool)
{
    const struct stream_cache *cache = heap->caches;
    while (cache && cache->pool != pool)
        cache = cache->next;
    return cache;
}

void graphs_drop_empty(mleak_heap *heap)
{
    for (struct pool **link = &heap->pools, *pool; (pool = *link);) {
        if (pool->graphs || has_cache(heap, pool)) {
            link = &pool->next;
        } else {
            *link = pool->next;
            free(pool);
        }
    }
}
