#include "shim/tables/live.h"

#include "shim/base/thread.h"
#include "shim/sites/peaks.h"
#include "shim/tables/residence.h"
#include "shim/writer/writer.h"

#include <assert.h>
#include <sys/mman.h>

enum { LARGEST_PAGE = 64 << 10, NEIGHBOURS = 256, LARGE_BLOCK = 4 << 20 };

uint8_t live_filter[FILTER_BITS / 8] __attribute__((aligned(LARGEST_PAGE)));
uint64_t live_front[FRONT_BITS / 64];
static uint64_t pinned[FRONT_BITS / 64];

static struct entry *entry_at(const struct live_table *table, uint32_t number)
{
    return (struct entry *)table->entries.items + number;
}

static size_t bucket_count(const struct live_table *table)
{
    return table->buckets.size / sizeof(uint32_t);
}

/* Blocks that share a filter bit share a bucket, so one chain tells whether the bit can be cleared. Once
 * there are more buckets than bits the filter is of little use, and short chains matter more. */
static bool filter_is_kept(const struct live_table *table)
{
    return bucket_count(table) <= FILTER_BITS;
}

static inline uint32_t *bucket_of(const struct live_table *table, enum mleak_resource resource,
                                  uintptr_t handle)
{
    uint64_t key = resource == MLEAK_HEAP && filter_is_kept(table) ? live_filter_index(handle)
                   : resource == MLEAK_HEAP                        ? handle / 16
                                                                   : handle;
    /* Neighbouring blocks get neighbouring buckets. */
    uint64_t spread = mleak_mix(resource, key / NEIGHBOURS) + key % NEIGHBOURS;
    return (uint32_t *)table->buckets.items + (spread & (bucket_count(table) - 1));
}

static void set_filter(uintptr_t address, bool present)
{
    size_t index = live_filter_index(address);
    uint8_t *byte = &live_filter[index / 8], bit = (uint8_t)(1 << index % 8);
    __atomic_store_n(byte, present ? *byte | bit : *byte & ~bit, __ATOMIC_RELAXED);
    index %= FRONT_BITS;
    uint64_t *word = &live_front[index / 64], front_bit = (uint64_t)1 << index % 64;
    for (size_t folded = index; !present && folded < FILTER_BITS; folded += FRONT_BITS)
        present = live_filter[folded / 8] & bit;
    __atomic_store_n(word, present ? *word | front_bit : (*word & ~front_bit) | pinned[index / 64],
                     __ATOMIC_RELAXED);
}

void live_front_pin(const void *block)
{
    size_t index = live_filter_index((uintptr_t)block) % FRONT_BITS;
    pinned[index / 64] |= (uint64_t)1 << index % 64;
    live_front[index / 64] |= pinned[index / 64];
}

bool live_start(struct live_table *table)
{
    static bool filter_was_used;
    if (filter_was_used && madvise(live_filter, sizeof live_filter, MADV_DONTNEED) != 0)
        memset(live_filter, 0, sizeof live_filter);
    if (filter_was_used)
        memcpy(live_front, pinned, sizeof live_front);
    filter_was_used = true;
    *table = (struct live_table){.used = 1};
    return vector_reserve(&table->buckets, 1) && vector_reserve(&table->entries, 1);
}

static void link_entry(struct live_table *table, uint32_t number)
{
    struct entry *entry = entry_at(table, number);
    uint32_t *bucket = bucket_of(table, entry->resource, ~entry->hidden_handle);
    entry->next = *bucket;
    *bucket = number;
}

SLOW_PATH static void add_buckets(struct live_table *table)
{
    if (!vector_reserve(&table->buckets, table->buckets.size * 2))
        return;
    memset(table->buckets.items, 0, table->buckets.size / 2);
    for (uint32_t number = 1; number < table->used; number++)
        if (entry_at(table, number)->weight)
            link_entry(table, number);
    assert(live_is_sound(table));
}

static uint32_t new_entry(struct live_table *table)
{
    uint32_t number = table->unused_chain;
    if (number)
        table->unused_chain = entry_at(table, number)->next;
    else if (table->used < UINT32_MAX &&
             vector_reserve(&table->entries, (table->used + 1ul) * sizeof(struct entry)))
        number = table->used++;
    return number;
}

struct amount entry_amount(const struct entry *entry)
{
    double size = (double)entry->size, weight = entry->weight;
    return (struct amount){.bytes = (int64_t)(entry->size * entry->weight),
                           .count = entry->weight,
                           .variance = size * size * weight * (weight - 1)};
}

static void credit(const struct entry *entry)
{
    site_exchange(RECORD(site, entry->site), entry_amount(entry), (struct amount){0});
}

static int64_t large_bytes_of(const struct entry *entry)
{
    return entry->resource == MLEAK_HEAP && entry->size >= capture->floor_bytes ? (int64_t)entry->size : 0;
}

void live_put(struct live_table *table, struct entry entry, uintptr_t handle)
{
    assert(entry.weight && entry.site);
    if (table->count >= bucket_count(table) / (bucket_count(table) < FILTER_BITS ? 4 : 1))
        add_buckets(table);
    uint32_t number = new_entry(table);
    if (!number) {
        capture_note_loss(MLEAK_LOSS_NO_MEMORY);
        credit(&entry);
        return;
    }
    entry.hidden_handle = ~handle;
    *entry_at(table, number) = entry;
    link_entry(table, number);
    table->count++;
    table->large_bytes += large_bytes_of(&entry);
    if (entry.resource == MLEAK_HEAP)
        set_filter(handle, true);
}

static uint32_t *link_to(const struct live_table *table, enum mleak_resource resource, uintptr_t handle)
{
    uint32_t *link = bucket_of(table, resource, handle);
    while (*link &&
           (entry_at(table, *link)->hidden_handle != ~handle || entry_at(table, *link)->resource != resource))
        link = &entry_at(table, *link)->next;
    return link;
}

struct entry *live_find(const struct live_table *table, enum mleak_resource resource, uintptr_t handle)
{
    uint32_t number = *link_to(table, resource, handle);
    return number ? entry_at(table, number) : NULL;
}

static bool filter_bit_is_needed(const struct live_table *table, uintptr_t address)
{
    for (uint32_t number = *bucket_of(table, MLEAK_HEAP, address); number;
         number = entry_at(table, number)->next)
        if (entry_at(table, number)->resource == MLEAK_HEAP &&
            live_filter_index(~entry_at(table, number)->hidden_handle) == live_filter_index(address))
            return true;
    return false;
}

bool live_take(struct live_table *table, enum mleak_resource resource, uintptr_t handle, struct entry *taken)
{
    uint32_t *link = link_to(table, resource, handle), number = *link;
    if (!number)
        return false;
    *taken = *entry_at(table, number);
    *link = taken->next;
    *entry_at(table, number) = (struct entry){.next = table->unused_chain};
    table->unused_chain = number;
    table->count--;
    table->large_bytes -= large_bytes_of(taken);
    if (resource == MLEAK_HEAP && filter_is_kept(table) && !filter_bit_is_needed(table, handle))
        set_filter(handle, false);
    return true;
}

/* This is the last chance to see how much of a block that was held at the peak was ever memory. */
SLOW_PATH static void discount_untouched(const struct entry *entry, uintptr_t block)
{
    struct mleak_site *site = RECORD(site, entry->site);
    if (site_has_only_fallen(site))
        peaks_discount(site, count_absent(block, entry->size));
}

void live_release(struct live_table *table, enum mleak_resource resource, uintptr_t handle)
{
    for (struct entry entry; (resource != MLEAK_HEAP || live_may_have_block((void *)handle)) &&
                             live_take(table, resource, handle, &entry);) {
        credit(&entry);
        if (UNLIKELY(entry.size >= LARGE_BLOCK) && resource == MLEAK_HEAP)
            discount_untouched(&entry, handle);
    }
}

void live_forget_object(struct live_table *table, uintptr_t object)
{
    struct entry entry;
    if (live_take(table, MLEAK_HEAP, object, &entry))
        site_lose(RECORD(site, entry.site), entry_amount(&entry));
}

void live_prefetch(const struct live_table *table, uintptr_t block)
{
    __builtin_prefetch(bucket_of(table, MLEAK_HEAP, block), 1);
    __builtin_prefetch(entry_at(table, table->unused_chain ? table->unused_chain : table->used), 1);
    __builtin_prefetch(&live_filter[live_filter_index(block) / 8], 1);
}

void live_hold(struct live_table *table, struct mleak_site *site, uintptr_t handle, uint64_t size,
               uint32_t weight, uint8_t flags)
{
    struct entry entry = {.size = size,
                          .weight = weight,
                          .site = REF_OF(site),
                          .resource = (uint8_t)site->resource,
                          .flags = flags};
    live_release(table, site->resource, handle);
    site_exchange(site, (struct amount){0}, entry_amount(&entry));
    live_put(table, entry, handle);
}

struct entry *live_entries(const struct live_table *table, size_t *count)
{
    *count = table->used;
    return table->entries.items;
}

bool live_is_sound(const struct live_table *table)
{
    uint32_t linked = 0, unused = 0;
    for (const uint32_t *first = table->buckets.items, *bucket = first; bucket < first + bucket_count(table);
         bucket++) {
        for (uint32_t number = *bucket; number; number = entry_at(table, number)->next) {
            const struct entry *entry = entry_at(table, number);
            uintptr_t handle = ~entry->hidden_handle;
            if (++linked > table->count || !entry->weight ||
                bucket_of(table, entry->resource, handle) != bucket ||
                (entry->resource == MLEAK_HEAP && !live_may_have_block((void *)handle)))
                return false;
        }
    }
    for (uint32_t number = table->unused_chain; number && unused < table->used;
         number = entry_at(table, number)->next)
        unused++;
    return linked == table->count && 1 + linked + unused == table->used;
}
