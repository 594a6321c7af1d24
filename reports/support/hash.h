#ifndef MLEAK_SUPPORT_HASH_H
#define MLEAK_SUPPORT_HASH_H

#include <stdint.h>

/* For hash tables whose keys are a few addresses and numbers. */
static inline unsigned hash_words(uint64_t first, uint64_t second, uint64_t third)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15u;
    return (unsigned)(((first * golden_ratio + second) * golden_ratio + third) * golden_ratio >> 32);
}

#endif
