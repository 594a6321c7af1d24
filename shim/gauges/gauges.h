/* Readings of what no hook sees: resident memory, the allocator's totals, the pages in use within mappings.
 * They are taken about once an epoch, within a budget of time that only growth overrides. Callers hold the
 * tracker's lock. */
#ifndef MLEAK_GAUGES_GAUGES_H
#define MLEAK_GAUGES_GAUGES_H

#include "shim/gauges/allocator.h"

void gauges_start(void);

/* A new epoch has begun. */
void gauges_request(void);

/* `with_heap` says whether the caller could supply the allocator's totals. */
bool gauges_are_due(bool with_heap);

/* Keeps other threads from fetching the totals too, while the lock is let go. */
void gauges_claim(void);

/* `heap` may be NULL. */
void gauges_read(const struct heap_statistics *heap);

/* The reading with which the work ends, taken whatever it costs. */
void gauges_read_last(void);

/* Memory gained between the beginning of an import and its end is set aside. */
void gauges_note_import(bool beginning);

/* Needs no lock. */
void gauges_add_object_arenas(int64_t bytes);

#endif
