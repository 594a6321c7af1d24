#include "shim/hooks/originals.h"

#include "shim/base/symbols.h"

#include <stddef.h>

void *original_for(struct originals *originals, const void *self)
{
    const void *class = *(const void *const *)self;
    for (size_t i = 0; i < MOST_CLASSES; i++)
        if (__atomic_load_n(&originals->known[i].class, __ATOMIC_ACQUIRE) == class)
            return originals->known[i].function;
    void *function = find_displaced(originals->name, class, originals->libraries[0]);
    if (!function && originals->libraries[1])
        function = find_in_library(originals->libraries[1], originals->name);
    if (__atomic_load_n(&originals->count, __ATOMIC_RELAXED) < MOST_CLASSES) {
        unsigned slot = __atomic_fetch_add(&originals->count, 1, __ATOMIC_RELAXED);
        if (slot < MOST_CLASSES) {
            originals->known[slot].function = function;
            __atomic_store_n(&originals->known[slot].class, class, __ATOMIC_RELEASE);
        }
    }
    return function;
}
