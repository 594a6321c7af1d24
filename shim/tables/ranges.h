/* The program's mappings, as ranges of addresses. Callers hold the tracker's lock. */
#ifndef MLEAK_TABLES_RANGES_H
#define MLEAK_TABLES_RANGES_H

#include "capture/format.h"
#include "shim/base/pages.h"

/* All zeros is an empty one. */
struct range_table {
    struct vector all; /* highest address first: the kernel maps downwards, so most changes are at the end */
    size_t count, next_to_measure;
    uint64_t private_bytes; /* charged for ranges that are private and anonymous */
};

/* `protection` and `flags` are mmap's. Whatever was mapped there before is released. Returns whether the
 * ranges should be measured now. */
bool ranges_add(struct range_table *table, struct mleak_site *site, uintptr_t start, size_t length,
                int protection, int flags);

void ranges_remove(struct range_table *table, uintptr_t start, size_t length);

/* Removes the whole range that holds the address, if one does. */
void ranges_remove_around(struct range_table *table, uintptr_t address);

/* After a successful mremap. An `old_length` of 0 leaves the old range. */
void ranges_move(struct range_table *table, uintptr_t old_start, size_t old_length, uintptr_t start,
                 size_t length);

struct charged_range {
    uintptr_t start, end;
    const struct mleak_site *site;
};

/* `index` is below the table's count. */
struct charged_range ranges_get(const struct range_table *table, size_t index);

/* The site that is charged for the range around an address, or NULL. */
struct mleak_site *ranges_site_at(const struct range_table *table, uintptr_t address);

/* Charges that range, which must exist, to another site. */
void ranges_transfer(struct range_table *table, uintptr_t address, struct mleak_site *site);

/* Finds how much of each large or reserved range is in memory, until the monotonic clock reaches `deadline`;
 * the next call goes on from there. Runs on the side stack. */
void ranges_measure(struct range_table *table, uint64_t deadline);

/* The same for the range that these addresses are most of, if there is one. */
void ranges_measure_one(struct range_table *table, uintptr_t start, size_t length);

/* For assertions: whether the ranges are in order, apart, and add up. */
bool ranges_are_sound(const struct range_table *table);

#endif
