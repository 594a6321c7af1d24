/* The text of /proc/PID/maps. */
#ifndef MLEAK_HEAP_PROCESS_MAPS_H
#define MLEAK_HEAP_PROCESS_MAPS_H

#include "heap/process/memory.h"
#include "heap/process/ranges.h"

enum { SMALLEST_PAGE = 4096 };

/* Returns regions, as ranges. Leaves out lines that make no sense, or that overlap an earlier one. */
GArray *maps_parse(const char *text, GStringChunk *paths);

/* False for shared mappings and devices. */
bool region_may_be_read(const struct region *region);

/* Whether it is of the kind that allocators get from the kernel. */
bool region_is_anonymous(const struct region *region);

/* Such regions as ranges, with neighbours joined: madvise and fork split a region in the midst of a block. */
GArray *maps_anonymous(const struct region *regions, size_t count);

#endif
