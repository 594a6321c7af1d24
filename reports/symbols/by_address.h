#ifndef MLEAK_SYMBOLS_BY_ADDRESS_H
#define MLEAK_SYMBOLS_BY_ADDRESS_H

#include <glib.h>
#include <stdint.h>

/* Each item begins with its 64-bit start, and they are sorted by it. NULL if all start after `address`. */
static inline void *last_starting_by(GArray *items, uint64_t address)
{
    size_t size = g_array_get_element_size(items), low = 0, high = items->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)(items->data + middle * size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? items->data + (low - 1) * size : NULL;
}

#endif
