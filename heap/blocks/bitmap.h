#ifndef MLEAK_HEAP_BLOCKS_BITMAP_H
#define MLEAK_HEAP_BLOCKS_BITMAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t bitmap_bytes(size_t bits)
{
    return (bits + 63) / 64 * sizeof(uint64_t);
}

static inline bool bitmap_get(const uint64_t *bitmap, size_t bit)
{
    return bitmap[bit / 64] >> bit % 64 & 1;
}

static inline void bitmap_set(uint64_t *bitmap, size_t bit)
{
    bitmap[bit / 64] |= (uint64_t)1 << bit % 64;
}

static inline void bitmap_clear(uint64_t *bitmap, size_t bit)
{
    bitmap[bit / 64] &= ~((uint64_t)1 << bit % 64);
}

/* Moves `bit` back to the nearest that is set, which may be itself. Looks no further than `limit`'s word. */
static inline bool bitmap_seek_back(const uint64_t *bitmap, size_t *bit, size_t limit)
{
    size_t word = *bit / 64;
    uint64_t bits = bitmap[word] & UINT64_MAX >> (63 - *bit % 64);
    while (!bits && word > limit / 64)
        bits = bitmap[--word];
    if (bits)
        *bit = word * 64 + 63 - (size_t)__builtin_clzll(bits);
    return bits;
}

/* Likewise, forwards. */
static inline bool bitmap_seek(const uint64_t *bitmap, size_t *bit, size_t limit)
{
    size_t word = *bit / 64;
    uint64_t bits = bitmap[word] & UINT64_MAX << *bit % 64;
    while (!bits && word < limit / 64)
        bits = bitmap[++word];
    if (bits)
        *bit = word * 64 + (size_t)__builtin_ctzll(bits);
    return bits;
}

#endif
