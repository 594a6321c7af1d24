/* The blocks that a search may find lost, in order of address, and which of them have been reached. */
#ifndef MLEAK_TRACKER_CANDIDATES_H
#define MLEAK_TRACKER_CANDIDATES_H

#include "shim/base/pages.h"

#include <stdint.h>

struct span {
    uintptr_t start, end;
};

struct candidates {
    struct vector all;
    size_t count;
    uint64_t unreached_bytes;
    uint32_t small_to_scan, large_to_scan; /* chains of those reached but not yet read */
};

/* Does not sort them if they come to fewer than `enough` bytes. Returns false when out of memory. */
bool candidates_gather(struct candidates *candidates, bool with_startup, uint64_t enough);
void candidates_free(struct candidates *candidates);

size_t candidates_first_ending_after(const struct candidates *candidates, uintptr_t address);
struct span candidate_span(const struct candidates *candidates, size_t index);

/* Marks those that any of the words points into. `from_allocator` says that the words are glibc's own. */
void candidates_reach(struct candidates *candidates, const uintptr_t *words, size_t count,
                      bool from_allocator);

/* Small ones first: large blocks are mostly numbers, and the search is usually over before their turn. */
bool candidates_next_to_scan(struct candidates *candidates, struct span *block);

void candidates_charge_unreached(const struct candidates *candidates);

#endif
