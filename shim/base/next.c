#include "shim/base/next.h"

#include "shim/base/thread.h"

#include <dlfcn.h>
#include <errno.h>

__thread struct thread_state this_thread;

extern struct next_slot first_slot[] __asm__("__start_mleak_next") __attribute__((visibility("hidden")));
extern struct next_slot last_slot[] __asm__("__stop_mleak_next") __attribute__((visibility("hidden")));

/* Not dlerror, which takes the locale's lock and allocates. Any success clears the error too. */
void clear_loader_error(void)
{
    void *volatile found = dlsym(RTLD_DEFAULT, "getpid");
    (void)found;
}

void *find_symbol(void *handle, const char *name)
{
    int saved_errno = errno;
    void *symbol = dlsym(handle, name);
    if (!symbol)
        clear_loader_error();
    errno = saved_errno;
    return symbol;
}

void *next_resolve(struct next_slot *slot)
{
    slot->function = find_symbol(RTLD_NEXT, slot->name);
    __atomic_store_n(&slot->resolved, true, __ATOMIC_RELEASE);
    return slot->function;
}

void next_resolve_all(void)
{
    for (struct next_slot *slot = first_slot; slot != last_slot; slot++)
        if (!slot->resolved)
            next_resolve(slot);
}

bool in_same_module(const void *first, const void *second)
{
    Dl_info one, other;
    return first && second && dladdr(first, &one) && dladdr(second, &other) &&
           one.dli_fbase == other.dli_fbase;
}
