/* C++'s operator new and delete, which jemalloc and tcmalloc serve without passing through malloc.
 * An exception may fly through these functions, so none holds anything across a call to the real one. */
#include "shim/base/symbols.h"
#include "shim/hooks/hooks.h"
#include "shim/hooks/next.h"
#include "shim/tracker/blocks.h"

#include <dlfcn.h>
#include <stdlib.h>

enum route {
    UNDECIDED,
    BY_MALLOC,    /* what the C++ library would do, which under Python is not loaded where we could find it */
    BY_ALLOCATOR, /* the allocator has operators of its own: call them, and record */
    REPLACED      /* the program has: stay out of the way, and record whatever malloc they call */
};

static enum route route;

static bool is_cxx_library(const void *code)
{
    Dl_info module;
    return dladdr(code, &module) &&
           (strstr(module.dli_fname, "libstdc++") || strstr(module.dli_fname, "libc++"));
}

static enum route choose_route(void)
{
    static const char *const basic_forms[] = {"_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZnwmSt11align_val_t"};
    /* The library's other forms would call a replaced one, and so must ours. */
    for (size_t i = 0; i < COUNT_OF(basic_forms); i++)
        if (!in_same_module(find_symbol(RTLD_DEFAULT, basic_forms[i]), &route))
            return REPLACED;
    const void *next_new = NEXT_ADDRESS(_Znwm);
    if (!next_new || is_cxx_library(next_new))
        return BY_MALLOC;
    return in_same_module(next_new, NEXT_ADDRESS(malloc)) ? BY_ALLOCATOR : REPLACED;
}

void new_delete_hooks_start(void)
{
    if (route == UNDECIDED)
        route = choose_route();
}

static inline enum route current_route(void)
{
    if (UNLIKELY(route == UNDECIDED))
        new_delete_hooks_start();
    return route;
}

/* The real operator, wherever it is: only it can call the new-handler and throw bad_alloc. */
SLOW_PATH static void *find_operator(const char *symbol, const void *caller)
{
    Dl_info module;
    const char *libraries[] = {"libstdc++.so.6", "libc++.so.1",
                               dladdr(caller, &module) ? module.dli_fname : ""};
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        void *found = library ? find_symbol(library, symbol) : NULL;
        if (found && !in_same_module(found, &route))
            return found;
    }
    return NULL;
}

#define REAL(function, symbol, caller)                                             \
    __extension__({                                                                \
        void *found = NEXT_ADDRESS(symbol);                                        \
        (__typeof__(&(function)))(found ? found : find_operator(#symbol, caller)); \
    })

/* An allocator's own operator never returns from a refusal: it throws. But it allocates only to do that, so
 * during a large request the next call of malloc takes the slow path, and tells of the refusal there. */
#define WATCHING_FOR_REFUSAL(size, call)              \
    __extension__({                                   \
        size_t small_below = this_thread.small_below; \
        this_thread.small_below = 0;                  \
        this_thread.size_of_new = (size);             \
        void *result = (call);                        \
        if (this_thread.size_of_new)                  \
            this_thread.small_below = small_below;    \
        this_thread.size_of_new = 0;                  \
        result;                                       \
    })

#define EXPAND(...) __VA_ARGS__

/* The usual route is kept apart, so that it saves no registers for the others. */
#define DEFINE_NEW(function, symbol, parameters, arguments, alignment)                                       \
    EXPORT void *function parameters __asm__(#symbol);                                                       \
    SLOW_PATH static void *function##_slowly(const void *caller, EXPAND parameters)                          \
    {                                                                                                        \
        void *block = route == UNDECIDED && current_route() == BY_MALLOC                                     \
                          ? heap_allocate(size ? size : 1, alignment, caller)                                \
                          : NULL;                                                                            \
        if (block)                                                                                           \
            return block;                                                                                    \
        __typeof__(&(function)) real = REAL(function, symbol, caller);                                       \
        if (!real)                                                                                           \
            return heap_allocate(size, alignment, caller);                                                   \
        if (route != BY_ALLOCATOR)                                                                           \
            return real arguments;                                                                           \
        if (LIKELY(size < NEVER_SAMPLED_SIZE))                                                               \
            return block_offered(real arguments, size, caller);                                              \
        return block_allocated(WATCHING_FOR_REFUSAL(size, real arguments), size, caller, 0);                 \
    }                                                                                                        \
    FAST_PATH __attribute__((flatten)) void *function parameters                                             \
    {                                                                                                        \
        void *block = LIKELY(route == BY_MALLOC) ? heap_allocate(size ? size : 1, alignment, CALLER) : NULL; \
        live_front_prefetch(block);                                                                          \
        return LIKELY(block) ? block : function##_slowly(CALLER, EXPAND arguments);                          \
    }

#define DEFINE_DELETE(function, symbol, parameters, arguments)                                               \
    EXPORT void function parameters __asm__(#symbol);                                                        \
    SLOW_PATH static void function##_slowly(const void *caller, EXPAND parameters)                           \
    {                                                                                                        \
        __typeof__(&(function)) real = current_route() == BY_MALLOC ? NULL : REAL(function, symbol, caller); \
        if (!real) {                                                                                         \
            heap_free(block);                                                                                \
            return;                                                                                          \
        }                                                                                                    \
        if (route == BY_ALLOCATOR)                                                                           \
            block_freeing(block);                                                                            \
        real arguments;                                                                                      \
    }                                                                                                        \
    FAST_PATH __attribute__((flatten)) void function parameters                                              \
    {                                                                                                        \
        if (LIKELY(route == BY_MALLOC))                                                                      \
            heap_free(block);                                                                                \
        else                                                                                                 \
            function##_slowly(CALLER, EXPAND arguments);                                                     \
    }

/* clang-format off */
#define DEFINE_OPERATORS(kind, new, delete) \
    DEFINE_NEW(new_##kind, new, (size_t size), (size), 0) \
    DEFINE_NEW(new_##kind##_nothrow, new##RKSt9nothrow_t, (size_t size, void *tag), (size, tag), 0) \
    DEFINE_NEW(new_##kind##_aligned, new##St11align_val_t, (size_t size, size_t align), (size, align), align) \
    DEFINE_NEW(new_##kind##_aligned_nothrow, new##St11align_val_tRKSt9nothrow_t, \
               (size_t size, size_t align, void *tag), (size, align, tag), align) \
    DEFINE_DELETE(delete_##kind, delete, (void *block), (block)) \
    DEFINE_DELETE(delete_##kind##_sized, delete##m, (void *block, size_t size), (block, size)) \
    DEFINE_DELETE(delete_##kind##_nothrow, delete##RKSt9nothrow_t, (void *block, void *tag), (block, tag)) \
    DEFINE_DELETE(delete_##kind##_aligned, delete##St11align_val_t, (void *block, size_t align), (block, align)) \
    DEFINE_DELETE(delete_##kind##_sized_aligned, delete##mSt11align_val_t, \
                  (void *block, size_t size, size_t align), (block, size, align)) \
    DEFINE_DELETE(delete_##kind##_aligned_nothrow, delete##St11align_val_tRKSt9nothrow_t, \
                  (void *block, size_t align, void *tag), (block, align, tag))

DEFINE_OPERATORS(object, _Znwm, _ZdlPv)
DEFINE_OPERATORS(array, _Znam, _ZdaPv)
/* clang-format on */
