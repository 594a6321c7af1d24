/* Starts and stops the recording of a process image. */
#ifndef MLEAK_TRACKER_TRACKER_H
#define MLEAK_TRACKER_TRACKER_H

#include <stdbool.h>

/* Stops any recording that was inherited, and begins a capture in `folder` with empty tables. Hooks stay out,
 * and readers pass the capture over, so the caller can fill in its header. Sets errno on failure. */
bool tracker_prepare(const char *folder);

/* Takes the first reading, publishes the capture and lets the hooks in. Sets errno on failure. */
bool tracker_start(void);

/* Keeps the hooks out for good. Needs no lock, and the capture stays as it is. */
void tracker_stop(void);

/* Ends the work, searches for lost blocks, and checks the tables in debug builds. Needs the lock. */
void tracker_finish(void);

/* Unmaps the tables, and the capture's spare room, after tracker_stop. Needs the lock. */
void tracker_release_memory(void);

#endif
