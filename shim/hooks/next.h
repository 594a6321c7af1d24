/* The functions that our hooks stand in front of. */
#ifndef MLEAK_HOOKS_NEXT_H
#define MLEAK_HOOKS_NEXT_H

#include "shim/hooks/list.h"

#include <stdbool.h>

enum hook {
#define X(symbol) HOOK_##symbol,
    WRAPPING_HOOKS(X)
#undef X
        HOOK_COUNT
};

struct next_function {
    void *address;
    bool resolved;
};

extern struct next_function next_functions[HOOK_COUNT] __attribute__((visibility("hidden")));

void *next_resolve(enum hook hook);

/* Resolves every one now: dlsym is not safe later, in a signal handler or beside a held loader lock. */
void next_resolve_all(void);

/* Other libraries' constructors may call a hook before ours has run. */
static inline void *next_address(enum hook hook)
{
    const struct next_function *next = &next_functions[hook];
    return __atomic_load_n(&next->resolved, __ATOMIC_ACQUIRE) ? next->address : next_resolve(hook);
}

/* The next definition of a symbol in WRAPPING_HOOKS, or NULL. */
#define NEXT_ADDRESS(symbol) next_address(HOOK_##symbol)
#define NEXT(function) ((__typeof__(&(function)))next_address(HOOK_##function))

#endif
