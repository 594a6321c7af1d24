/* "Read this address": the only way in which this folder touches an interpreter's memory.
 *
 * The functions on the way to a frame are inline. Given a constant `struct cpython_memory` with no `read`,
 * each read compiles to one load, so the shim pays nothing for sharing them with a reader of other processes.
 */
#ifndef MLEAK_CPYTHON_MEMORY_H
#define MLEAK_CPYTHON_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define CPYTHON_INLINE static inline __attribute__((always_inline))

struct cpython_memory {
    /* Returns false if it cannot copy them all. NULL for this process, whose addresses are then trusted. */
    bool (*read)(void *context, uintptr_t address, void *into, size_t size);
    void *context;
};

/* What cannot be read comes back as zeros, which end every chain and make every object empty. */
CPYTHON_INLINE void cpython_read(const struct cpython_memory *memory, uintptr_t address, void *into,
                                 size_t size)
{
    if (!memory->read)
        memcpy(into, (const void *)address, size);
    else if (!memory->read(memory->context, address, into, size))
        memset(into, 0, size);
}

/* For a caller that must tell zeros from memory that is not there. */
CPYTHON_INLINE bool cpython_try_read(const struct cpython_memory *memory, uintptr_t address, void *into,
                                     size_t size)
{
    if (memory->read)
        return memory->read(memory->context, address, into, size);
    memcpy(into, (const void *)address, size);
    return true;
}

#define CPYTHON_READ(type, memory, address)                    \
    __extension__({                                            \
        type value_;                                           \
        cpython_read(memory, address, &value_, sizeof value_); \
        value_;                                                \
    })

#endif
