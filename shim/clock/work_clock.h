/* The clock against which growth is judged. It counts the program's work: it stands still during imports,
 * long waits, time lost to other processes, and teardown. Callers hold the tracker's lock. */
#ifndef MLEAK_CLOCK_WORK_CLOCK_H
#define MLEAK_CLOCK_WORK_CLOCK_H

#include "shim/stack/stack.h"

void progress_start(void);

/* For an event whose stack was not read. */
void progress_tick(void);

/* For one whose stack was. Returns whether the event is set aside, as start-up or an exit handler's. */
bool progress_observe(enum activity activity);

void progress_step(void);

/* Leaves out time that the shim itself took. */
void progress_discount(uint64_t ns);

/* Leaves out a wait for the disk. Needs no lock. */
void progress_note_disk_wait(uint64_t ns);

void progress_end(void);
bool progress_has_ended(void);
bool progress_is_paused(void);

/* The monotonic clock at the latest event. */
uint64_t progress_last_event_ns(void);

/* In bytes, as of the last time that work was counted. It costs no system call. */
uint64_t progress_peak_resident(void);

#endif
