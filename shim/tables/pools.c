#include "shim/tables/pools.h"

#include "shim/base/thread.h"
#include "shim/writer/writer.h"

enum { NAME_SIZE = 48 };

/* Pools are named from constructors that may run before ours, so this list needs no lock. Two threads that
 * name one pool at the same moment may get an id each. */
static struct identity {
    char name[NAME_SIZE];
    int device;
    uint16_t resource, flags;
    bool complete;
} identities[MOST_POOLS];

static unsigned named;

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

struct mleak_pool *pool_record(struct pool_table *table, unsigned id)
{
    if (id >= MOST_POOLS || !__atomic_load_n(&identities[id].complete, __ATOMIC_ACQUIRE))
        return NULL;
    if (!table->records[id]) {
        const struct identity *identity = &identities[id];
        struct mleak_pool record = {.name = capture_string(identity->name, strlen(identity->name)),
                                    .resource = identity->resource,
                                    .flags = identity->flags,
                                    .device = identity->device};
        table->records[id] =
            record.name ? capture_append(MLEAK_RECORD_POOL, &record, sizeof record, sizeof record) : 0;
    }
    return table->records[id] ? RECORD(pool, table->records[id]) : NULL;
}

void pool_state_reserved(struct pool_table *table, unsigned id, uint64_t bytes)
{
    struct mleak_pool *pool = pool_record(table, id);
    if (!pool)
        return;
    if (!(pool->flags & MLEAK_POOL_STATED))
        pool->peak_reserved = 0;
    pool->flags |= MLEAK_POOL_STATED;
    pool->reserved = (int64_t)bytes;
    pool->peak_reserved = MAX(pool->peak_reserved, pool->reserved);
}

int64_t pools_cached_beside(const struct pool_table *table, const struct mleak_pool *pool)
{
    int64_t cached = 0;
    for (unsigned id = 1; id < MOST_POOLS; id++) {
        const struct mleak_pool *other = table->records[id] ? RECORD(pool, table->records[id]) : NULL;
        if (other && other->resource == pool->resource && other->device == pool->device)
            cached += MAX(other->reserved - other->live, 0);
    }
    return cached;
}
