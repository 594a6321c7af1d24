#include "shim/hooks/cuda/wrappers.h"

#include "shim/base/symbols.h"
#include "shim/hooks/cuda/arrays.h"
#include "shim/hooks/cuda/driver.h"
#include "shim/hooks/cuda/entries.h"
#include "shim/hooks/cuda/lookup.h"
#include "shim/hooks/cuda/notes.h"
#include "shim/tracker/state.h"

enum {
#define X(symbol, ...) INDEX_##symbol,
    DRIVER_ENTRIES(X)
#undef X
        ENTRY_COUNT
};

static struct driver_entry driver_entries[ENTRY_COUNT];
const struct driver_table driver_table = {driver_entries, ENTRY_COUNT};

static struct call begin(const struct driver_entry *entry, void *function)
{
    struct call call = {entry, function, objects_serial(&tracker.objects), this_thread.in_allocator};
    this_thread.in_driver = true;
    this_thread.in_allocator |= (entry->flags & (ON_DEVICE | ON_HOST)) != 0;
    driver_find(function);
    return call;
}

static CUresult end(const struct call *call, CUresult result)
{
    this_thread.in_allocator = call->was_in_allocator;
    this_thread.in_driver = false;
    return result;
}

static void *linked_function(struct driver_entry *entry, const void *caller)
{
    void *function = __atomic_load_n(&entry->linked, __ATOMIC_ACQUIRE);
    if (!function) {
        function = find_displaced(entry->symbol, caller, DRIVER_SONAME);
        __atomic_store_n(&entry->linked, function, __ATOMIC_RELEASE);
    }
    return function;
}

#define LIST(...) __VA_ARGS__
#define RELEASED(resource, handle) note_release(&call, SPACE_HANDLE + MLEAK_##resource, (uintptr_t)(handle))

#define DEFINE_BINDING(number, symbol, parameters, arguments)                                   \
    static CUresult symbol##_binding##number parameters                                         \
    {                                                                                           \
        return wrap_##symbol(driver_entries[INDEX_##symbol].functions[number], LIST arguments); \
    }

#define X(symbol, name, since, flags, requested, parameters, arguments, record)                         \
    CUresult symbol parameters;                                                                         \
                                                                                                        \
    SLOW_PATH static CUresult wrap_##symbol(void *real, LIST parameters)                                \
    {                                                                                                   \
        __typeof__(&(symbol)) next = (__typeof__(next))real;                                            \
        if (!next)                                                                                      \
            return DRIVER_NOT_FOUND;                                                                    \
        if (this_thread.in_driver || tracker_state != RECORDING)                                        \
            return next arguments;                                                                      \
        struct call call = begin(&driver_entries[INDEX_##symbol], real);                                \
        CUresult result = next arguments;                                                               \
        if (result == DRIVER_SUCCESS)                                                                   \
            (record);                                                                                   \
        else                                                                                            \
            note_failure(&call, result, result == DRIVER_OUT_OF_MEMORY ? (requested) : 0);              \
        return end(&call, result);                                                                      \
    }                                                                                                   \
                                                                                                        \
    EXPORT CUresult symbol parameters                                                                   \
    {                                                                                                   \
        return wrap_##symbol(linked_function(&driver_entries[INDEX_##symbol], CALLER), LIST arguments); \
    }                                                                                                   \
                                                                                                        \
    DEFINE_BINDING(0, symbol, parameters, arguments)                                                    \
    DEFINE_BINDING(1, symbol, parameters, arguments)                                                    \
    DEFINE_BINDING(2, symbol, parameters, arguments)                                                    \
    DEFINE_BINDING(3, symbol, parameters, arguments)
DRIVER_ENTRIES(X)
#undef X

static struct driver_entry driver_entries[ENTRY_COUNT] = {
#define X(symbol, name, since, flags, ...) \
    {#symbol, #name, since, flags,         \
     .wrappers = {symbol##_binding0, symbol##_binding1, symbol##_binding2, symbol##_binding3}},
    DRIVER_ENTRIES(X)
#undef X
};
