/* Moves the work clock on at each event, and pauses it for imports and exit handlers. Callers hold the
 * tracker's lock. */
#ifndef MLEAK_TRACKER_EVENTS_H
#define MLEAK_TRACKER_EVENTS_H

#include "shim/stack/stack.h"

/* For an event whose stack was not read. */
void tracker_tick(void);

/* For one whose stack was. Returns whether the event is set aside, as start-up or an exit handler's. */
bool tracker_observe(enum activity activity);

void tracker_step(void);

/* Steps that need no mark. */
void tracker_backward_pass(void);
void tracker_request(void);

/* Ends the program's work: what is freed from here on is teardown. Later calls do nothing. */
void tracker_end_work(void);

#endif
