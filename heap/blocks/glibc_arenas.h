/* Where glibc's heaps are. */
#ifndef MLEAK_HEAP_BLOCKS_GLIBC_ARENAS_H
#define MLEAK_HEAP_BLOCKS_GLIBC_ARENAS_H

#include "heap/blocks/glibc_heap.h"

/* Returns heaps that are yet to be walked, as ranges. */
GArray *glibc_find_heaps(const struct subject *subject);

#endif
