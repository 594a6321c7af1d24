/* Shared memory segments that this process created. They outlive their descriptors and mappings, and another
 * process may size or remove them, so they are looked at again now and then. Callers hold the tracker's lock.
 */
#ifndef MLEAK_TRACKER_SEGMENTS_H
#define MLEAK_TRACKER_SEGMENTS_H

#include "shim/capture/format.h"

enum { POSIX_SEGMENT = -1 };

/* A segment has a name and the id POSIX_SEGMENT, or a System V id and the name "". */
void segments_add(struct mleak_site *site, const char *name, int id);
void segments_remove(const char *name, int id);

/* Goes on until the monotonic clock reaches `deadline`; the next call continues from there. Runs on the side
 * stack. */
void segments_measure(uint64_t deadline);

/* After fork. */
void segments_forget(void);

#endif
