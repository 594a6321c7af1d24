/* An arena's free blocks, for an exact best fit. */
#ifndef MLEAK_ALLOCATOR_BINS_H
#define MLEAK_ALLOCATOR_BINS_H

#include "allocator/core/model.h"

/* A block's size and start must not change while it is in a bin. */
void bins_insert(struct bins *bins, struct block *block);
void bins_remove(struct bins *bins, struct block *block);

/* The smallest block of at least `size`; of equals, the lowest in the oldest region. NULL if there is none. */
struct block *bins_best_fit(const struct bins *bins, size_t size);

#endif
