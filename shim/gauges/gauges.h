/* Readings of what no hook sees: resident memory, the allocator's totals, the pages in use within mappings.
 * They are taken about once an epoch, within a budget of time that only growth overrides. Callers hold the
 * tracker's lock. */
#ifndef MLEAK_GAUGES_GAUGES_H
#define MLEAK_GAUGES_GAUGES_H

#include "shim/clock/work_clock.h"
#include "shim/gauges/allocator.h"
#include "shim/gauges/libraries.h"
#include "shim/tables/ranges.h"
#include "shim/tables/shm.h"

enum { LONGEST_GAP_NS = 250000000 }; /* after which a reading is due, even within an epoch */

struct gauges {
    struct work_clock *clock;
    struct range_table *ranges;
    struct shm_table *shm;
    uint64_t epoch_of_read, epoch_of_heap_read; /* as `epochs.begun` counts them */
    uint64_t started, last_read, last_heap_read, last_limits_read, last_unmapping;
    uint64_t spent, spent_on_copies;
    uint64_t stored_tick, work_at_claim;
    int64_t earns_read, earns_heap_read; /* levels of unexplained_peak */
    bool importing, last;
    bool is_thrifty; /* readings get a tenth of their usual budget */
    bool has_copy;   /* a snapshot shares the pages that the process had made its own */
    float anonymous_before_import;
    int64_t faults_at_copy_reading, shared_at_fork;
    struct libraries libraries;
};

/* Readings follow the clock's epochs, and measure what is in the two tables. */
void gauges_start(struct gauges *gauges, struct work_clock *clock, struct range_table *ranges,
                  struct shm_table *shm);

bool gauges_are_affordable(const struct gauges *gauges, bool with_heap);

/* `with_heap` says whether the caller could supply the allocator's totals. Every recorded event asks. */
static inline bool gauges_are_due(const struct gauges *gauges, bool with_heap)
{
    uint64_t epoch = with_heap ? gauges->epoch_of_heap_read : gauges->epoch_of_read;
    uint64_t last = with_heap ? gauges->last_heap_read : gauges->last_read;
    return (epoch != gauges->clock->epochs.begun || gauges->clock->last_event > last + LONGEST_GAP_NS) &&
           !work_has_ended() && gauges_are_affordable(gauges, with_heap);
}

/* Keeps other threads from fetching the totals too, while the lock is let go. */
void gauges_claim(struct gauges *gauges);

/* `heap` may be NULL. */
void gauges_read(struct gauges *gauges, const struct heap_statistics *heap);

/* The reading with which the work ends, taken whatever it costs. */
void gauges_read_last(struct gauges *gauges);

/* The last chance to see how much of a mapping was used. */
void gauges_before_unmapping(struct gauges *gauges, uintptr_t start, size_t length);

/* Measures the mappings alone, outside the budget. */
void gauges_measure_ranges(struct gauges *gauges);

/* Memory gained between the beginning of an import and its end is set aside. */
void gauges_note_import(struct gauges *gauges, bool beginning);

/* Makes a reading with the allocator's totals due, as soon as it is affordable. */
static inline void gauges_hasten(struct gauges *gauges)
{
    gauges->last_heap_read = 0;
}

/* For a reading that was taken elsewhere. */
void gauges_charge(struct gauges *gauges, uint64_t ns);

/* These two need no lock. */
void gauges_add_object_arenas(int64_t bytes);
int64_t gauges_object_arenas(void);

#endif
