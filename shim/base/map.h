/* A growing hash table from non-zero 64-bit hashes to non-zero 32-bit values. All zeros is an empty one. */
#ifndef MLEAK_BASE_MAP_H
#define MLEAK_BASE_MAP_H

#include "shim/base/pages.h"

#include <stdint.h>

struct map {
    struct vector slots;
    size_t count;
};

uint32_t map_get(const struct map *map, uint64_t hash);

/* The hash must be absent. Returns false when out of memory. */
bool map_put(struct map *map, uint64_t hash, uint32_t value);

#endif
