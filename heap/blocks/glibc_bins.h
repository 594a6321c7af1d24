/* Chunks in threads' caches and in fastbins, which are free although their headers say otherwise. */
#ifndef MLEAK_HEAP_BLOCKS_GLIBC_BINS_H
#define MLEAK_HEAP_BLOCKS_GLIBC_BINS_H

#include "heap/blocks/glibc_heap.h"

/* Walks the heaps, and marks those chunks as free. */
void glibc_walk_heaps(const struct subject *subject, GArray *heaps);

#endif
