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

/* These three look in libraries that are loaded already, keep them loaded, and never find one of our hooks.
 */
void *find_in_library(const char *library, const char *name);
void *find_near(const void *address, const char *name); /* in the library that holds the address */

/* What `user` would have called without us. RTLD_NEXT is not enough, as Python loads libraries privately. */
void *find_displaced(const char *name, const void *user, const char *library);

bool is_in_shim(const void *address);

void clear_loader_error(void);

/* Whether two addresses lie in one loaded file. Takes the loader's lock. */
bool in_same_module(const void *first, const void *second);

#endif
