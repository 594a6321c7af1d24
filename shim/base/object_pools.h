/* What Python's pools of small objects hold, read from their own headers. It is all that shows those objects
 * while the allocator is not wrapped. Callers hold the tracker's lock, which keeps an arena from being
 * unmapped. They need not hold the GIL, so an answer may be out of date. */
#ifndef MLEAK_BASE_OBJECT_POOLS_H
#define MLEAK_BASE_OBJECT_POOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void object_pools_add_arena(uintptr_t start, size_t size);
void object_pools_remove_arena(uintptr_t start);

/* For an arena that came or went when the lock could not be had. No pool is read from then on. */
void object_pools_lose_track(void);

/* The bytes in use, or -1 if that cannot be known. Unless asked to be exact, it reads an eighth of an arena's
 * full pools, in turn, and the others only if one of those has changed. A full pool cannot grow, so a rise
 * shows at once, and any fall within eight calls. */
int64_t object_pools_in_use(bool exactly);

/* Whether the address is in an arena, and so can be read. */
bool object_pools_contain(uintptr_t address);

/* Whether a block for an object of this size begins here, and is in use. */
bool object_pools_hold(uintptr_t address, size_t size);

#endif
