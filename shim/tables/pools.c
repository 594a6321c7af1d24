#include "shim/tables/pools.h"

#include "shim/capture/writer.h"
#include "shim/tables/failures.h"
#include "shim/tables/live.h"
#include "shim/tables/objects.h"
#include "shim/tables/ranges.h"
#include "shim/tracker/tracker.h"

enum { MOST_POOLS = 256, NAME_SIZE = 48 };

/* Pools are named from constructors that may run before ours, so this list needs no lock. Two threads that
 * name one pool at the same moment may get an id each. */
static struct identity {
    char name[NAME_SIZE];
    int device;
    uint16_t resource, flags;
    bool complete;
} identities[MOST_POOLS];

static unsigned named;
static mleak_ref records[MOST_POOLS];

void pools_forget(void)
{
    memset(records, 0, sizeof records);
}

unsigned pool_named(const char *name, enum mleak_resource resource, int device, uint16_t flags)
{
    unsigned count = __atomic_load_n(&named, __ATOMIC_RELAXED);
    for (unsigned id = 1; id <= count && id < MOST_POOLS; id++) {
        const struct identity *known = &identities[id];
        if (__atomic_load_n(&known->complete, __ATOMIC_ACQUIRE) && known->device == device &&
            known->resource == resource && known->flags == flags &&
            strncmp(known->name, name, NAME_SIZE - 1) == 0)
            return id;
    }
    unsigned id = count < MOST_POOLS ? __atomic_add_fetch(&named, 1, __ATOMIC_RELAXED) : MOST_POOLS;
    if (id >= MOST_POOLS)
        return 0;
    memcpy(identities[id].name, name, strnlen(name, NAME_SIZE - 1));
    identities[id].device = device;
    identities[id].resource = (uint16_t)resource;
    identities[id].flags = flags;
    __atomic_store_n(&identities[id].complete, true, __ATOMIC_RELEASE);
    return id;
}

struct mleak_pool *pool_record(unsigned id)
{
    if (id >= MOST_POOLS || !__atomic_load_n(&identities[id].complete, __ATOMIC_ACQUIRE))
        return NULL;
    if (!records[id]) {
        const struct identity *identity = &identities[id];
        struct mleak_pool record = {.name = capture_string(identity->name, strlen(identity->name)),
                                    .resource = identity->resource,
                                    .flags = identity->flags,
                                    .device = identity->device};
        records[id] =
            record.name ? capture_append(MLEAK_RECORD_POOL, &record, sizeof record, sizeof record) : 0;
    }
    return records[id] ? RECORD(pool, records[id]) : NULL;
}

/* The site to which a segment should move from `current`, or NULL if it should stay. */
static struct mleak_site *site_for_segment(const struct mleak_pool *pool, const struct mleak_site *current)
{
    static const struct stack nowhere;
    if (!current || current->flags & MLEAK_SITE_SEGMENTS)
        return NULL;
    return site_for(current->resource, REF_OF(pool), &nowhere, MLEAK_SITE_SEGMENTS);
}

static void adopt_object(const struct mleak_pool *pool, struct object *object)
{
    struct mleak_site *site = site_for_segment(pool, object->site ? RECORD(site, object->site) : NULL);
    if (site)
        object_transfer(object, site);
}

/* Returns the segments' owner. */
static uint64_t adopt_segments(const struct mleak_pool *pool, uint64_t start, uint64_t size)
{
    struct object *first = object_overlapping(start, start + size);
    for (struct object *object = first; object;) {
        uint64_t end = ~object->hidden_handle + MAX(object->size, 1);
        adopt_object(pool, object_charged_for(object));
        object = end < start + size ? object_overlapping(end, start + size) : NULL;
    }
    if (first)
        return first->owner;
    struct entry *block = live_may_have_block((void *)start) ? live_find(MLEAK_HEAP, start) : NULL;
    struct mleak_site *site =
        site_for_segment(pool, block ? RECORD(site, block->site) : ranges_site_at(start));
    if (site && block) {
        site_transfer(RECORD(site, block->site), site, entry_amount(block));
        block->site = REF_OF(site);
    } else if (site) {
        ranges_transfer(start, site);
    }
    return 0;
}

void pool_add_block(unsigned id, uint64_t address, uint64_t size)
{
    struct mleak_pool *pool = pool_record(id);
    if (!pool)
        return;
    struct object wanted = {.space = SPACE_BLOCK + id, .size = size, .pool = REF_OF(pool)};
    wanted.owner = adopt_segments(pool, address, MAX(size, 1));
    wanted.site = REF_OF(tracker_site_in_pool(pool->resource, REF_OF(pool)));
    struct object *block = object_add(wanted, address);
    struct object *enclosing = block ? object_find_enclosing_block(block) : NULL;
    if (enclosing)
        adopt_object(pool, enclosing);
    failures_note_success(pool, size);
}

void pool_add_segment(unsigned id, uint64_t address, uint64_t size)
{
    struct mleak_pool *pool = pool_record(id);
    if (!pool)
        return;
    struct object segment = {.hidden_handle = ~address, .size = size, .serial = UINT64_MAX};
    struct object *enclosing = object_find_enclosing_block(&segment);
    if (enclosing)
        adopt_object(pool, enclosing);
    adopt_segments(pool, address, MAX(size, 1));
}

void pool_remove_block(unsigned id, uint64_t address)
{
    struct object *block = id < MOST_POOLS ? object_find(SPACE_BLOCK + id, address) : NULL;
    tracker_tick();
    if (block)
        object_unref(block);
}

void pool_remove_all_blocks(unsigned id)
{
    tracker_tick();
    if (id < MOST_POOLS)
        objects_drop_space(SPACE_BLOCK + id);
}

void pool_state_reserved(unsigned id, uint64_t bytes)
{
    struct mleak_pool *pool = pool_record(id);
    if (!pool)
        return;
    if (!(pool->flags & MLEAK_POOL_STATED))
        pool->peak_reserved = 0;
    pool->flags |= MLEAK_POOL_STATED;
    pool->reserved = (int64_t)bytes;
    pool->peak_reserved = MAX(pool->peak_reserved, pool->reserved);
}

int64_t pools_cached_beside(const struct mleak_pool *pool)
{
    int64_t cached = 0;
    for (unsigned id = 1; id < MOST_POOLS; id++) {
        const struct mleak_pool *other = records[id] ? RECORD(pool, records[id]) : NULL;
        if (other && other->resource == pool->resource && other->device == pool->device)
            cached += MAX(other->reserved - other->live, 0);
    }
    return cached;
}
