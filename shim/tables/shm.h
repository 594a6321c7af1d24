/* Shared memory segments that this process created. They outlive their descriptors and mappings, and another
 * process may size or remove them, so they are looked at again now and then. Callers hold the tracker's lock.
 */
#ifndef MLEAK_TABLES_SHM_H
#define MLEAK_TABLES_SHM_H

#include "capture/format.h"
#include "shim/base/pages.h"

/* All zeros is an empty one. */
struct shm_table {
    struct vector all;
    size_t count, next_to_measure;
};

enum { POSIX_SEGMENT = -1 };

/* A segment has a name and the id POSIX_SEGMENT, or a System V id and the name "". */
void shm_table_add(struct shm_table *table, struct mleak_site *site, const char *name, int id);
void shm_table_remove(struct shm_table *table, const char *name, int id);

/* Goes on until the monotonic clock reaches `deadline`; the next call continues from there. Runs on the side
 * stack. */
void shm_table_measure(struct shm_table *table, uint64_t deadline);

#endif
