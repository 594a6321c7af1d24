/* How much of a range of addresses is in memory. Callers hold the tracker's lock. */
#ifndef MLEAK_TABLES_RESIDENCE_H
#define MLEAK_TABLES_RESIDENCE_H

#include <stdbool.h>
#include <stdint.h>

/* Both ends are pages' boundaries. Returns false if the kernel does not say. Runs on the side stack. */
bool count_resident(uintptr_t start, uintptr_t end, uint64_t *bytes);

/* Of the whole pages within any range; 0 if that is not known. */
uint64_t count_absent(uintptr_t start, uint64_t length);

/* False where count_resident cannot be believed. */
bool mincore_is_true(void);

#endif
