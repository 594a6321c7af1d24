/* The table of what is held now, by resource and handle. It is private memory, because writing to the
 * capture's pages costs a fault after each writeback. Callers hold the tracker's lock, but for the filter.
 *
 * Handles are stored inverted, so that the search for lost blocks does not take them for pointers. */
#ifndef MLEAK_TABLES_LIVE_H
#define MLEAK_TABLES_LIVE_H

#include "shim/base/pages.h"
#include "shim/sites/counters.h"

enum {
    ENTRY_OBJECT = 1,  /* from Python's pools */
    ENTRY_ENDED = 2,   /* a thread that has finished */
    ENTRY_CLAIMED = 4, /* a thread that needs no join */
};

struct entry {
    uintptr_t hidden_handle;
    uint64_t size;
    uint32_t weight; /* how many like it this one stands for; 0 for an unused entry */
    mleak_ref site;
    uint32_t next;
    uint8_t resource, flags;
};

/* Chains of entry numbers; number 0 ends a chain. The filter below is the process's, so it has one of these.
 */
struct live_table {
    struct vector entries, buckets;
    uint32_t used, count, unused_chain;
    int64_t large_bytes; /* in heap blocks of a floor or more */
};

/* Begins an empty table, and empties the filter. Returns false when out of memory. */
bool live_start(struct live_table *table);

/* Adds an entry and charges its site. An earlier one with that handle was released unseen, and is dropped. */
void live_hold(struct live_table *table, struct mleak_site *site, uintptr_t handle, uint64_t size,
               uint32_t weight, uint8_t flags);

/* Lets the memory that holding this block will touch arrive while its stack is read. */
void live_prefetch(const struct live_table *table, uintptr_t block);

/* Removes the handle's entries, if it has any, and credits their sites. */
void live_release(struct live_table *table, enum mleak_resource resource, uintptr_t handle);

/* The same for one of Python's objects that was freed at some unknown time. */
void live_forget_object(struct live_table *table, uintptr_t object);

/* Valid until the table next changes. */
struct entry *live_find(const struct live_table *table, enum mleak_resource resource, uintptr_t handle);

/* For realloc: `take` removes one of the handle's entries and `put` adds one, and neither tells the site. */
bool live_take(struct live_table *table, enum mleak_resource resource, uintptr_t handle, struct entry *taken);
void live_put(struct live_table *table, struct entry entry, uintptr_t handle);

struct amount entry_amount(const struct entry *entry);

/* All entries, unused ones among them. */
struct entry *live_entries(const struct live_table *table, size_t *count);

/* For assertions: whether the chains, the counts and the filter agree. */
bool live_is_sound(const struct live_table *table);

enum { FILTER_BITS = 1 << 21, FRONT_BITS = 1 << 18 };

extern uint8_t live_filter[FILTER_BITS / 8] __attribute__((visibility("hidden")));

/* The filter folded onto itself. Every free asks it first, and it is small enough to stay in the cache. */
extern uint64_t live_front[FRONT_BITS / 64] __attribute__((visibility("hidden")));

/* Neighbouring blocks get neighbouring bits, and so share cache lines. */
static inline size_t live_filter_index(uintptr_t address)
{
    return (address >> 4 ^ address >> 25) % FILTER_BITS;
}

static inline bool live_front_has(const void *block)
{
    size_t index = live_filter_index((uintptr_t)block) % FRONT_BITS;
    return __atomic_load_n(&live_front[index / 64], __ATOMIC_RELAXED) >> index % 64 & 1;
}

/* Most blocks are freed soon, and tensor arithmetic keeps pushing even the front out of the cache. This is
 * for hooks that see the new block anyway: malloc's would have to give up its tail call. */
static inline void live_front_prefetch(const void *block)
{
    __builtin_prefetch(&live_front[live_filter_index((uintptr_t)block) % FRONT_BITS / 64]);
}

/* Makes live_front_has true for good, for a block that a hook must notice though it is in no table. Call it
 * before there are threads. */
void live_front_pin(const void *block);

/* False for nearly every block that the table lacks, and never for one that it has. Needs no lock. */
static inline bool live_may_have_block(const void *block)
{
    size_t index = live_filter_index((uintptr_t)block);
    return __builtin_expect(live_front_has(block), 0) &&
           __atomic_load_n(&live_filter[index / 8], __ATOMIC_RELAXED) >> index % 8 & 1;
}

#endif
