#include "shim/base/symbols.h"

#include "shim/base/arch.h"

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>

/* dlsym is one of our hooks, but dlvsym is not. */
static void *libc_dlsym(void *handle, const char *name)
{
    static __typeof__(&dlsym) found;
    if (!__atomic_load_n(&found, __ATOMIC_RELAXED))
        __atomic_store_n(&found, (__typeof__(found))dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC),
                         __ATOMIC_RELAXED);
    /* Not a tail call, as RTLD_NEXT is relative to the return address. */
    void *volatile symbol = found(handle, name);
    return symbol;
}

/* Not dlerror, which takes the locale's lock and allocates. Any success clears the error too. */
void clear_loader_error(void)
{
    libc_dlsym(RTLD_DEFAULT, "getpid");
}

void *find_symbol(void *handle, const char *name)
{
    int saved_errno = errno;
    void *symbol = libc_dlsym(handle, name);
    if (!symbol)
        clear_loader_error();
    errno = saved_errno;
    return symbol;
}

bool is_in_shim(const void *address)
{
    extern const char start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
    extern const char end[] __asm__("__etext") __attribute__((visibility("hidden")));
    return (uintptr_t)address >= (uintptr_t)start && (uintptr_t)address < (uintptr_t)end;
}

/* The handle is never closed, so that what is found through it stays where it is. */
void *find_in_library(const char *library, const char *name)
{
    int saved_errno = errno;
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    void *symbol = handle ? find_symbol(handle, name) : NULL;
    if (!handle)
        clear_loader_error();
    errno = saved_errno;
    return is_in_shim(symbol) ? NULL : symbol;
}

void *find_near(const void *address, const char *name)
{
    Dl_info info;
    return dladdr(address, &info) && !is_in_shim(address) ? find_in_library(info.dli_fname, name) : NULL;
}

void *find_displaced(const char *name, const void *user, const char *library)
{
    void *symbol = find_symbol(RTLD_NEXT, name);
    if (symbol)
        find_near(symbol, name);
    else if (!(symbol = find_near(user, name)) && library)
        symbol = find_in_library(library, name);
    return symbol;
}

bool in_same_module(const void *first, const void *second)
{
    Dl_info one, other;
    return first && second && dladdr(first, &one) && dladdr(second, &other) &&
           one.dli_fbase == other.dli_fbase;
}
