#include "shim/base/object_pools.h"

#include "cpython/pools.h"

#include <string.h>

enum {
    OLD_ARENA = 256 << 10, /* before 3.10 */
    NEW_ARENA = 1 << 20,
    ALIGNMENT = 16,
    MOST_ARENAS = 1 << 17,
    KNOWN_ARENAS = 1 << 11,
    POOLS_PER_PROBE = 8
};

/* Reading a pool misses every cache, and most are full and stay so. */
struct arena {
    uintptr_t start;
    uint64_t full_pools; /* a bit for each that was full when all were last read */
    int64_t in_full_pools;
};

/* Static, as a forked child keeps its parent's arenas. Highest first, since new ones are mostly lower. */
static struct arenas {
    size_t count, size;
    bool are_unknown;
    uintptr_t starts[MOST_ARENAS];
} arenas;

/* By address. It is small, since static memory counts against the limit of a program that calls mlockall. */
static struct arena known[KNOWN_ARENAS];

static struct arena *slot_of(uintptr_t start)
{
    return &known[start / arenas.size % KNOWN_ARENAS];
}

static size_t first_not_above(uintptr_t address)
{
    size_t low = 0, high = arenas.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (arenas.starts[middle] > address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void object_pools_lose_track(void)
{
    __atomic_store_n(&arenas.are_unknown, true, __ATOMIC_RELAXED);
}

static bool are_known(void)
{
    return !__atomic_load_n(&arenas.are_unknown, __ATOMIC_RELAXED);
}

void object_pools_add_arena(uintptr_t start, size_t size)
{
    /* Threads' frames come from the same allocator, in chunks that are nearly always smaller. */
    if ((size != OLD_ARENA && size != NEW_ARENA) || (arenas.size && size != arenas.size))
        return;
    if (arenas.count == MOST_ARENAS) {
        object_pools_lose_track();
        return;
    }
    size_t place = first_not_above(start);
    memmove(&arenas.starts[place + 1], &arenas.starts[place], (arenas.count++ - place) * sizeof start);
    arenas.starts[place] = start;
    arenas.size = size;
    *slot_of(start) = (struct arena){0};
}

void object_pools_remove_arena(uintptr_t start)
{
    size_t place = first_not_above(start);
    if (place < arenas.count && arenas.starts[place] == start)
        memmove(&arenas.starts[place], &arenas.starts[place + 1], (--arenas.count - place) * sizeof start);
}

static size_t pool_size(void)
{
    return arenas.size / POOLS_IN_ARENA;
}

/* 0 for a pool that has never been used. */
static size_t block_size(const volatile struct pool_header *pool)
{
    size_t size = pool_size() - pool->max_next_offset;
    return size <= LARGEST_POOLED ? size : 0;
}

static const volatile struct pool_header *pool_at(const struct arena *arena, size_t number)
{
    return (const void *)(((arena->start + pool_size() - 1) & -pool_size()) + number * pool_size());
}

static bool is_full(const volatile struct pool_header *pool)
{
    return pool->in_use && !pool->first_free;
}

static bool full_pools_seem_unchanged(const struct arena *arena, size_t first_probe)
{
    bool has_probed = false;
    for (size_t number = first_probe; number < POOLS_IN_ARENA; number += POOLS_PER_PROBE) {
        if (!(arena->full_pools >> number & 1))
            continue;
        if (!is_full(pool_at(arena, number)))
            return false;
        has_probed = true;
    }
    return has_probed;
}

static int64_t in_use(struct arena *arena)
{
    int64_t bytes = arena->in_full_pools;
    size_t count = POOLS_IN_ARENA - (arena->start % pool_size() != 0);
    for (size_t number = 0; number < count; number++) {
        if (arena->full_pools >> number & 1)
            continue;
        const volatile struct pool_header *pool = pool_at(arena, number);
        size_t size = block_size(pool);
        if (!size) /* they are used in order, and reading the rest would fault them in */
            break;
        int64_t held = (int64_t)(size * pool->in_use);
        bytes += held;
        if (is_full(pool)) {
            arena->full_pools |= (uint64_t)1 << number;
            arena->in_full_pools += held;
        }
    }
    return bytes;
}

int64_t object_pools_in_use(bool exactly)
{
    static size_t first_probe;
    if (!are_known())
        return -1;
    first_probe = (first_probe + 1) % POOLS_PER_PROBE;
    int64_t bytes = 0;
    for (const uintptr_t *start = arenas.starts; start < arenas.starts + arenas.count; start++) {
        struct arena *arena = slot_of(*start);
        if (exactly || arena->start != *start || !full_pools_seem_unchanged(arena, first_probe))
            *arena = (struct arena){.start = *start};
        bytes += in_use(arena);
    }
    return bytes;
}

static bool is_on_free_list(const volatile struct pool_header *pool, uintptr_t address)
{
    uintptr_t block = pool->first_free;
    /* Another thread may take a block meanwhile, and fill it with anything. */
    for (size_t left = pool_size() / sizeof block; left && block != address; left--) {
        if (block - (uintptr_t)pool >= pool_size() || block % sizeof block)
            return false;
        block = *(const volatile uintptr_t *)block;
    }
    return block == address;
}

static bool is_in_one_arena(uintptr_t start, size_t size)
{
    size_t place = first_not_above(start);
    return are_known() && place < arenas.count && start - arenas.starts[place] <= arenas.size - size;
}

bool object_pools_contain(uintptr_t address)
{
    return is_in_one_arena(address, 1);
}

bool object_pools_hold(uintptr_t address, size_t size)
{
    uintptr_t start = address & -pool_size();
    if (!is_in_one_arena(start, pool_size()))
        return false;
    const volatile struct pool_header *pool = (const void *)start;
    size_t block = block_size(pool), offset = address - start;
    return pool->in_use && block && block - size < ALIGNMENT && offset < pool->next_offset &&
           (offset - sizeof *pool) % block == 0 && !is_on_free_list(pool, address);
}
