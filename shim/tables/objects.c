#include "shim/tables/objects.h"

#include "shim/base/pages.h"
#include "shim/base/thread.h"
#include "shim/capture/writer.h"

/* Chains of object numbers; number 0 ends a chain. `by_address` lists memory and mappings in order. */
static struct table {
    struct vector objects, buckets, by_address;
    uint32_t used, count, unused_chain, addressed;
} table;

static uint64_t newest_serial;

void objects_forget(void)
{
    table = (struct table){.used = 1};
}

uint64_t objects_serial(void)
{
    return __atomic_load_n(&newest_serial, __ATOMIC_ACQUIRE);
}

static struct object *object_at(uint32_t number)
{
    return (struct object *)table.objects.items + number;
}

static uint32_t number_of(const struct object *object)
{
    return (uint32_t)(object - object_at(0));
}

/* The space is left out, so that the blocks of nested pools share a chain. */
static uint32_t *bucket_of(uint64_t hidden_handle)
{
    size_t buckets = table.buckets.size / sizeof(uint32_t);
    return (uint32_t *)table.buckets.items + (mleak_mix(0, hidden_handle) & (buckets - 1));
}

static void link_object(struct object *object)
{
    uint32_t *bucket = bucket_of(object->hidden_handle);
    object->next = *bucket;
    *bucket = number_of(object);
}

static void unlink_object(struct object *object)
{
    uint32_t *link = bucket_of(object->hidden_handle);
    while (*link != number_of(object))
        link = &object_at(*link)->next;
    *link = object->next;
}

static bool make_room(void)
{
    if (table.count >= table.buckets.size / sizeof(uint32_t)) {
        if (!vector_reserve(&table.buckets, table.buckets.size + 1))
            return false;
        memset(table.buckets.items, 0, table.buckets.size);
        for (uint32_t number = 1; number < table.used; number++)
            if (object_at(number)->references)
                link_object(object_at(number));
    }
    return table.used < UINT32_MAX &&
           vector_reserve(&table.objects, (table.used + 1ul) * sizeof(struct object)) &&
           vector_reserve(&table.by_address, (table.addressed + 1ul) * sizeof(uint32_t));
}

struct object *object_find(uint32_t space, uint64_t handle)
{
    for (uint32_t number = table.count ? *bucket_of(~handle) : 0; number; number = object_at(number)->next)
        if (object_at(number)->hidden_handle == ~handle && object_at(number)->space == space)
            return object_at(number);
    return NULL;
}

struct object *object_find_enclosing_block(const struct object *block)
{
    struct object *newest = NULL;
    for (uint32_t number = table.count ? *bucket_of(block->hidden_handle) : 0; number;
         number = object_at(number)->next) {
        struct object *other = object_at(number);
        if (other->hidden_handle == block->hidden_handle && other->space >= SPACE_BLOCK &&
            other->serial < block->serial && other->size >= block->size &&
            (!newest || other->serial > newest->serial))
            newest = other;
    }
    return newest;
}

static uint32_t *addressed_at(uint32_t position)
{
    return (uint32_t *)table.by_address.items + position;
}

static uint32_t first_starting_from(uint64_t address)
{
    uint32_t low = 0, high = table.addressed;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (~object_at(*addressed_at(middle))->hidden_handle < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct object *object_overlapping(uint64_t start, uint64_t end)
{
    uint32_t position = first_starting_from(start);
    struct object *before = position ? object_at(*addressed_at(position - 1)) : NULL;
    if (before && ~before->hidden_handle + before->size > start)
        return before;
    struct object *after = position < table.addressed ? object_at(*addressed_at(position)) : NULL;
    return after && ~after->hidden_handle < end ? after : NULL;
}

static void list_by_address(const struct object *object, bool listed)
{
    if (object->space != SPACE_MEMORY && object->space != SPACE_MAPPING)
        return;
    uint32_t position = first_starting_from(~object->hidden_handle), *slot = addressed_at(position);
    if (listed) {
        memmove(slot + 1, slot, (table.addressed++ - position) * sizeof *slot);
        *slot = number_of(object);
        return;
    }
    for (; *slot != number_of(object); slot++)
        position++;
    memmove(slot, slot + 1, (--table.addressed - position) * sizeof *slot);
}

static struct amount amount_of(const struct object *object)
{
    int64_t size = (int64_t)object->size;
    return object->space == SPACE_ADDRESSES ? (struct amount){.reserved = size}
                                            : (struct amount){.bytes = size, .count = 1};
}

static void account(const struct object *object, struct amount before, struct amount after)
{
    if (!object->site)
        return;
    site_exchange(RECORD(site, object->site), before, after);
    if (object->pool) {
        struct mleak_pool *pool = RECORD(pool, object->pool);
        pool->allocations += after.count > before.count;
        pool->live += after.bytes - before.bytes;
        pool->peak_live = MAX(pool->peak_live, pool->live);
    }
}

static void drop_alone(struct object *object)
{
    account(object, amount_of(object), (struct amount){0});
    list_by_address(object, false);
    unlink_object(object);
    *object = (struct object){.next = table.unused_chain};
    table.unused_chain = number_of(object);
    table.count--;
}

static void drop(struct object *object)
{
    struct object *backing = object->backing ? object_at(object->backing) : NULL;
    drop_alone(object);
    if (backing && !--backing->references)
        drop_alone(backing);
}

void object_unref(struct object *object)
{
    if (object->references == 1)
        drop(object);
    else
        object->references--;
}

/* The driver may reuse the handle of physical memory that only its mappings keep alive. */
static void displace(struct object *earlier)
{
    for (uint32_t position = 0; earlier->space == SPACE_PHYSICAL && position < table.addressed; position++) {
        if (object_at(*addressed_at(position))->backing == number_of(earlier)) {
            unlink_object(earlier);
            earlier->hidden_handle = earlier->serial; /* which is no handle's inverse */
            link_object(earlier);
            return;
        }
    }
    drop(earlier);
}

struct object *object_add(struct object object, uint64_t handle)
{
    struct object *earlier = object_find(object.space, handle);
    if (earlier)
        displace(earlier);
    if (!make_room()) {
        capture_note_loss(MLEAK_LOSS_NO_MEMORY);
        return NULL;
    }
    struct object *added = object_at(table.unused_chain ? table.unused_chain : table.used++);
    table.unused_chain = table.unused_chain ? added->next : 0;
    *added = object;
    added->hidden_handle = ~handle;
    added->references = 1;
    added->serial = newest_serial + 1;
    __atomic_store_n(&newest_serial, added->serial, __ATOMIC_RELEASE);
    link_object(added);
    list_by_address(added, true);
    table.count++;
    account(added, (struct amount){0}, amount_of(added));
    return added;
}

void object_set_backing(struct object *mapping, struct object *backing)
{
    mapping->backing = number_of(backing);
    backing->references++;
}

struct object *object_charged_for(struct object *object)
{
    return object->backing ? object_at(object->backing) : object;
}

void object_resize(struct object *object, uint64_t size)
{
    struct amount before = amount_of(object);
    object->size = size;
    account(object, before, amount_of(object));
}

void object_transfer(struct object *object, struct mleak_site *site)
{
    site_transfer(RECORD(site, object->site), site, amount_of(object));
    object->site = REF_OF(site);
}

void objects_drop_owned(uint64_t owner, uint64_t serial)
{
    for (uint32_t number = 1; number < table.used; number++)
        if (object_at(number)->references && object_at(number)->owner == owner &&
            object_at(number)->serial <= serial)
            drop(object_at(number));
}

void objects_drop_space(uint32_t space)
{
    for (uint32_t number = 1; number < table.used; number++)
        if (object_at(number)->references && object_at(number)->space == space)
            drop(object_at(number));
}
