/* For hash tables, and for a capture's checksum, so neither function may ever change. */
#ifndef MLEAK_CAPTURE_HASH_H
#define MLEAK_CAPTURE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t mleak_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 32;
}

static inline uint64_t mleak_hash(uint64_t hash, const void *data, size_t length)
{
    for (size_t at = 0; at < length; at += 8) {
        uint64_t word = 0;
        if (length - at >= 8)
            memcpy(&word, (const char *)data + at, 8);
        else
            memcpy(&word, (const char *)data + at, length - at);
        hash = mleak_mix(hash, word);
    }
    return mleak_mix(hash, length);
}

#endif
