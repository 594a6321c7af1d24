/* The clock against which growth is judged. It counts the program's work: it stands still while it is paused,
 * during long waits and time lost to other processes, and after the work has ended. Callers hold the
 * tracker's lock. */
#ifndef MLEAK_CLOCK_WORK_CLOCK_H
#define MLEAK_CLOCK_WORK_CLOCK_H

#include "shim/clock/epochs.h"

/* About what the first write to a page costs after the process has been copied. */
enum { COPIED_PAGE_NS = 3000 };

/* The kernel's figures for the process. Times are in nanoseconds. */
struct usage {
    uint64_t wall, cpu, kernel, sleeps, faults, peak_pages;
};

struct work_clock {
    uint64_t started, last_event, first_paused_event, last_paused_event,
        last_asked;            /* on the monotonic clock */
    unsigned dense, unclocked; /* counts of events */
    bool paused;
    bool job_was_copied;  /* for a snapshot */
    int64_t heap_bytes;   /* at the last count */
    uint64_t discount;    /* to be left out of the next count */
    struct usage counted; /* up to which work has been */
    struct epochs epochs;
};

void work_clock_start(struct work_clock *clock);

/* Moves `last_event` on, though only at every eighth event where they come very fast. */
void work_clock_note_event(struct work_clock *clock);

/* Makes sure that the next event does move it. */
void work_clock_time_next_event(struct work_clock *clock);

/* Counts the work up to the last event, unless it did so a moment ago or is paused. */
void work_clock_run(struct work_clock *clock);

/* Call it for every event of a pause: on resuming, work is counted from the last of them. */
void work_clock_pause(struct work_clock *clock);
void work_clock_resume(struct work_clock *clock);

/* Leaves out time that the shim itself took. */
void work_clock_discount(struct work_clock *clock, uint64_t ns);

/* Pauses it for work of the shim's in which that may sleep. */
void work_clock_stand_still(struct work_clock *clock, void (*work)(void *), void *argument);

static inline bool work_has_ended(void)
{
    return capture->flags & MLEAK_IMAGE_WORK_ENDED;
}

#endif
