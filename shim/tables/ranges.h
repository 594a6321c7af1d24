/* The program's mappings, as ranges of addresses. Callers hold the tracker's lock. */
#ifndef MLEAK_TABLES_RANGES_H
#define MLEAK_TABLES_RANGES_H

#include "shim/capture/format.h"

#include <stdbool.h>

enum { MEASURING_NS = 2000000 }; /* for mappings, and again for segments, in one reading */

/* `protection` and `flags` are mmap's. Whatever was mapped there before is released. */
void ranges_add(struct mleak_site *site, uintptr_t start, size_t length, int protection, int flags);

void ranges_remove(uintptr_t start, size_t length);

/* Removes the whole range that holds the address, if one does. */
void ranges_remove_around(uintptr_t address);

/* After a successful mremap. An `old_length` of 0 leaves the old range. */
void ranges_move(uintptr_t old_start, size_t old_length, uintptr_t start, size_t length);

/* The site that is charged for the range around an address, or NULL. */
struct mleak_site *ranges_site_at(uintptr_t address);

/* Charges that range, which must exist, to another site. */
void ranges_transfer(uintptr_t address, struct mleak_site *site);

/* Finds how much of each large or reserved range is in memory, until the monotonic clock reaches `deadline`;
 * the next call goes on from there. Runs on the side stack. */
void ranges_measure(uint64_t deadline);

/* The bytes charged for ranges that are private and anonymous. */
uint64_t ranges_private_bytes(void);

/* After fork. */
void ranges_forget(void);

#endif
