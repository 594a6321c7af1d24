/* TensorFlow's BFC allocator, whose virtual functions are exported. One class serves GPU, pinned and host
 * memory, so a block's address says which pool it is from. */
#include "shim/base/symbols.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/pool_blocks.h"
#include "shim/tracker/state.h"
#include "shim/writer/writer.h"

enum { MOST_CLASSES = 16, MOST_ALLOCATORS = 64 };

typedef void *allocate_function(const void *self, size_t alignment, size_t size, const void *attributes);
typedef void deallocate_function(const void *self, void *block);

/* Two libraries may each have the class, and each object must get its own library's code. */
struct originals {
    const char *name;
    unsigned count;
    struct {
        const void *class;
        void *function;
    } known[MOST_CLASSES];
};

static void *original(struct originals *originals, const void *self)
{
    const void *class = *(const void *const *)self;
    for (size_t i = 0; i < MOST_CLASSES; i++)
        if (__atomic_load_n(&originals->known[i].class, __ATOMIC_ACQUIRE) == class)
            return originals->known[i].function;
    void *function = find_displaced(originals->name, class, "libtensorflow_framework.so.2");
    if (!function)
        function = find_in_library("libtensorflow_framework.so", originals->name);
    if (__atomic_load_n(&originals->count, __ATOMIC_RELAXED) < MOST_CLASSES) {
        unsigned slot = __atomic_fetch_add(&originals->count, 1, __ATOMIC_RELAXED);
        if (slot < MOST_CLASSES) {
            originals->known[slot].function = function;
            __atomic_store_n(&originals->known[slot].class, class, __ATOMIC_RELEASE);
        }
    }
    return function;
}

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

#define ALLOCATE(space) "_ZN" space "12BFCAllocator11AllocateRawEmmRKNS_20AllocationAttributesE"
#define DEALLOCATE(space) "_ZN" space "12BFCAllocator13DeallocateRawEPv"

#define DEFINE_HOOKS(prefix, space)                                                                         \
    allocate_function prefix##_allocate __asm__(ALLOCATE(space));                                           \
    deallocate_function prefix##_deallocate __asm__(DEALLOCATE(space));                                     \
                                                                                                            \
    EXPORT void *prefix##_allocate(const void *self, size_t alignment, size_t size, const void *attributes) \
    {                                                                                                       \
        static struct originals originals = {.name = ALLOCATE(space)};                                      \
        allocate_function *next = (allocate_function *)original(&originals, self);                          \
        return allocated(self, next(self, alignment, size, attributes), size);                              \
    }                                                                                                       \
                                                                                                            \
    EXPORT void prefix##_deallocate(const void *self, void *block)                                          \
    {                                                                                                       \
        static struct originals originals = {.name = DEALLOCATE(space)};                                    \
        freeing(block);                                                                                     \
        ((deallocate_function *)original(&originals, self))(self, block);                                   \
    }

DEFINE_HOOKS(tsl, "3tsl")
DEFINE_HOOKS(tensorflow, "10tensorflow") /* before 2.11 */
