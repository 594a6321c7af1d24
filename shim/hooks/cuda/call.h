/* A row of the table of wrapped driver functions, and a call to one. */
#ifndef MLEAK_HOOKS_CUDA_CALL_H
#define MLEAK_HOOKS_CUDA_CALL_H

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

struct driver_table {
    struct driver_entry *entries;
    size_t count;
};

/* A call in progress. */
struct call {
    const struct driver_entry *entry;
    void *function;
    uint64_t serial; /* objects_serial when it began */
    bool was_in_allocator;
};

#endif
