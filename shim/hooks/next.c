#include "shim/hooks/next.h"

#include "shim/base/symbols.h"

#include <dlfcn.h>

struct next_function next_functions[HOOK_COUNT];

void *next_resolve(enum hook hook)
{
#define X(symbol) #symbol,
    static const char *const names[] = {WRAPPING_HOOKS(X)};
#undef X
    struct next_function *next = &next_functions[hook];
    next->address = find_symbol(RTLD_NEXT, names[hook]);
    __atomic_store_n(&next->resolved, true, __ATOMIC_RELEASE);
    return next->address;
}

void next_resolve_all(void)
{
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
        next_address(hook);
}
