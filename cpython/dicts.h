/* The heads of a dict's two blocks. tests/cpython compares them with the real headers. */
#ifndef MLEAK_CPYTHON_DICTS_H
#define MLEAK_CPYTHON_DICTS_H

#include <stdint.h>

/* PyDictKeysObject. The hash table follows it, and then the entries. */
struct cpython_keys_before_311 {
    uint64_t references, size, lookup, usable, entry_count;
};

struct cpython_keys {
    uint64_t references;
    uint8_t log2_size, log2_table_bytes, kind;
    uint32_t version;
    uint64_t usable, entry_count;
};

enum { CPYTHON_KEYS_OF_ANY_TYPE = 0 };

/* PyDictValues from 3.13. The values follow it; earlier versions have nothing else. */
struct cpython_values {
    uint8_t capacity, size, is_embedded, is_valid;
    uint32_t padding;
};

#endif
