/* TensorFlow's BFC allocator, whose virtual functions are exported. One class serves GPU, pinned and host
 * memory, so a block's address says which pool it is from. */
#include "shim/hooks/originals.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/pool_blocks.h"
#include "shim/tracker/state.h"
#include "shim/writer/writer.h"

enum { MOST_ALLOCATORS = 64 };

typedef void *allocate_function(const void *self, size_t alignment, size_t size, const void *attributes);
typedef void deallocate_function(const void *self, void *block);

static unsigned pool_holding(const void *block)
{
    struct object *segment = object_overlapping(&tracker.objects, (uintptr_t)block, (uintptr_t)block + 1);
    mleak_ref driver = segment ? object_charged_for(&tracker.objects, segment)->pool : 0;
    return driver ? pool_named("tensorflow", RECORD(pool, driver)->resource, RECORD(pool, driver)->device, 0)
                  : pool_named("tensorflow", MLEAK_HEAP, -1, 0);
}

/* A refusal has no address, so it is put down to the pool that this allocator last served. */
static unsigned *last_pool_of(const void *self)
{
    static struct {
        uintptr_t hidden_self;
        unsigned pool;
    } allocators[MOST_ALLOCATORS];
    size_t i = 0;
    while (i + 1 < MOST_ALLOCATORS && allocators[i].hidden_self &&
           allocators[i].hidden_self != ~(uintptr_t)self)
        i++;
    allocators[i].hidden_self = ~(uintptr_t)self;
    return &allocators[i].pool;
}

static void *allocated(const void *self, void *block, size_t size)
{
    if (!size || !tracker_enter())
        return block;
    unsigned *pool = last_pool_of(self);
    if (block)
        pool_add_block(*pool = pool_holding(block), (uintptr_t)block, size);
    else
        pool_note_refusal(pool_record(&tracker.pools, *pool), size);
    tracker_leave();
    return block;
}

static void freeing(const void *block)
{
    if (block && tracker_enter()) {
        pool_remove_block(pool_holding(block), (uintptr_t)block);
        tracker_leave();
    }
}

#define LIBRARIES "libtensorflow_framework.so.2", "libtensorflow_framework.so"
#define ALLOCATE(space) "_ZN" space "12BFCAllocator11AllocateRawEmmRKNS_20AllocationAttributesE"
#define DEALLOCATE(space) "_ZN" space "12BFCAllocator13DeallocateRawEPv"

#define DEFINE_HOOKS(prefix, space)                                                                         \
    allocate_function prefix##_allocate __asm__(ALLOCATE(space));                                           \
    deallocate_function prefix##_deallocate __asm__(DEALLOCATE(space));                                     \
                                                                                                            \
    EXPORT void *prefix##_allocate(const void *self, size_t alignment, size_t size, const void *attributes) \
    {                                                                                                       \
        static struct originals originals = {.name = ALLOCATE(space), .libraries = {LIBRARIES}};            \
        allocate_function *next = (allocate_function *)original_for(&originals, self);                      \
        return allocated(self, next(self, alignment, size, attributes), size);                              \
    }                                                                                                       \
                                                                                                            \
    EXPORT void prefix##_deallocate(const void *self, void *block)                                          \
    {                                                                                                       \
        static struct originals originals = {.name = DEALLOCATE(space), .libraries = {LIBRARIES}};          \
        freeing(block);                                                                                     \
        ((deallocate_function *)original_for(&originals, self))(self, block);                               \
    }

DEFINE_HOOKS(tsl, "3tsl")
DEFINE_HOOKS(tensorflow, "10tensorflow") /* before 2.11 */
