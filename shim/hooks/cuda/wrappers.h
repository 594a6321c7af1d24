/* The wrappers that entries.h generates. */
#ifndef MLEAK_HOOKS_CUDA_WRAPPERS_H
#define MLEAK_HOOKS_CUDA_WRAPPERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One name can lead to several functions, as when a layer that limits memory stands before the driver. If
 * they shared a wrapper, that layer would end up calling itself. */
enum { BINDINGS = 4 };

struct driver_entry {
    const char *symbol, *name;
    int since;
    unsigned flags;
    void *wrappers[BINDINGS];
    void *functions[BINDINGS]; /* what each wrapper calls; NULL until it is handed out */
    void *linked;              /* what the exported symbol calls */
};

extern struct driver_entry driver_entries[];
extern const size_t driver_entry_count;

/* A call in progress. */
struct call {
    const struct driver_entry *entry;
    void *function;
    uint64_t serial; /* objects_serial when it began */
    bool was_in_allocator;
};

#endif
