/* Sorted ranges of addresses that do not overlap. */
#ifndef MLEAK_HEAP_PROCESS_RANGES_H
#define MLEAK_HEAP_PROCESS_RANGES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The arrays below hold these, or larger items that begin with the same two fields. */
struct range {
    uintptr_t start, end;
};

static inline bool range_holds(struct range range, uintptr_t address)
{
    return address >= range.start && address < range.end;
}

static inline uintptr_t align_down(uintptr_t address, size_t alignment)
{
    return address & ~(alignment - 1);
}

static inline uintptr_t align_up(uintptr_t address, size_t alignment)
{
    return align_down(address + alignment - 1, alignment);
}

/* The index of the first item that starts after the address. */
guint ranges_after(GArray *ranges, uintptr_t address);

/* The item that holds the address, or NULL. */
void *ranges_at(GArray *ranges, uintptr_t address);

/* Inserts a copy of the item in its place, unless it is empty or overlaps another. */
bool ranges_add(GArray *ranges, const void *item);

#endif
