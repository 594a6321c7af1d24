/* The two-level table in which jemalloc and tcmalloc look up a page. Its root is in the library's data. */
#ifndef MLEAK_HEAP_BLOCKS_PAGE_MAP_H
#define MLEAK_HEAP_BLOCKS_PAGE_MAP_H

#include "heap/blocks/reader.h"

struct page_map {
    const struct subject *subject;
    uintptr_t root;
    unsigned page_bits, leaf_bits;
    size_t page_size;
};

/* Whether a page's entry describes memory in use around this block. */
typedef bool page_entry_check(const struct page_map *map, uintptr_t entry, uintptr_t block);

/* The library has no symbols, and its builds differ in the size of a page. So this seeks the root and the
 * size under which most of the examples have the right entries. */
bool page_map_locate(struct page_map *map, const struct subject *subject, page_entry_check *check);

/* 0 if there is none. */
uintptr_t page_map_entry(const struct page_map *map, uintptr_t address);

/* Visits the entries that are not 0, for all anonymous memory. `visit` returns the address from which to go
 * on, or any lower one for the next page, or UINTPTR_MAX to stop. Returns false if it did stop. */
bool page_map_visit(const struct page_map *map, uintptr_t (*visit)(uintptr_t page, uintptr_t entry, void *),
                    void *context);

/* How many of a spread of the examples pass, as a share of 1. */
double share_of_examples(const struct subject *subject, bool (*passes)(uintptr_t example, void *),
                         void *context);

#endif
