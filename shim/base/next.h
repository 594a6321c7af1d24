/* The functions that our hooks stand in front of. */
#ifndef MLEAK_BASE_NEXT_H
#define MLEAK_BASE_NEXT_H

#include <stdbool.h>

struct next_slot {
    const char *name;
    void *function;
    bool resolved;
} __attribute__((aligned(32)));

void *next_resolve(struct next_slot *slot);

/* Resolves every slot now: dlsym is not safe later, in a signal handler or beside a held loader lock. */
void next_resolve_all(void);

/* The next definition of a symbol, or NULL. The linker gathers the slots, so hooks need no central list. */
#define NEXT_NAMED(symbol)                                                                        \
    __extension__({                                                                               \
        static struct next_slot slot __attribute__((section("mleak_next"))) = {.name = (symbol)}; \
        __atomic_load_n(&slot.resolved, __ATOMIC_ACQUIRE) ? slot.function : next_resolve(&slot);  \
    })
#define NEXT(function) ((__typeof__(&(function)))NEXT_NAMED(#function))

/* dlsym that leaves no error for the program's dlerror to find. */
void *find_symbol(void *handle, const char *name);

void clear_loader_error(void);

/* Whether two addresses lie in one loaded file. Takes the loader's lock. */
bool in_same_module(const void *first, const void *second);

#endif
