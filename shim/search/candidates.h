/* The blocks that a search may find lost, in order of address, and which of them have been reached. */
#ifndef MLEAK_SEARCH_CANDIDATES_H
#define MLEAK_SEARCH_CANDIDATES_H

#include "shim/tables/live.h"

enum { LARGE_BLOCK = 128 << 10 }; /* is read after the small ones, as it mostly holds numbers */

struct span {
    uintptr_t start, end;
};

struct candidates {
    struct vector all;
    size_t count;
    uint64_t unreached_bytes;
    uint32_t small_to_scan, large_to_scan, postponed; /* chains of those reached but not yet read */
};

/* Does not sort them if they come to fewer than `enough` bytes, or once the deadline has come. Returns false
 * when out of memory. */
bool candidates_gather(struct candidates *candidates, const struct live_table *live, bool with_startup,
                       uint64_t enough);
void candidates_free(struct candidates *candidates);

size_t candidates_first_ending_after(const struct candidates *candidates, uintptr_t address);
struct span candidate_span(const struct candidates *candidates, size_t index);

/* The start of the first that begins above the address and is not from Python's pools, or UINTPTR_MAX. */
uintptr_t candidates_next_malloc_block(const struct candidates *candidates, uintptr_t address);

/* Marks those that any of the words points into. `from_allocator` says that the words are glibc's own. */
void candidates_reach(struct candidates *candidates, const uintptr_t *words, size_t count,
                      bool from_allocator);

/* Small ones first, then large ones, and last those that were postponed. */
bool candidates_next_to_scan(struct candidates *candidates, bool with_postponed, struct span *block);
void candidates_postpone(struct candidates *candidates, struct span block);

/* Whether the word lies between the lowest one's start and the highest one's end. */
bool candidates_surround(const struct candidates *candidates, uintptr_t word);

void candidates_charge_unreached(const struct candidates *candidates);

#endif
