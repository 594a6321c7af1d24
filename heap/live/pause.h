/* Holds another process's threads still, in a way that cannot outlast the caller.
 *
 * A child of the caller stops them with ptrace, and sends no signal. The kernel lets them go when that child
 * exits, which it does when the caller says so, dies, is stopped itself, or takes too long. A process that
 * had been stopped by a signal stays so. */
#ifndef MLEAK_HEAP_LIVE_PAUSE_H
#define MLEAK_HEAP_LIVE_PAUSE_H

#include <glib.h>
#include <stdbool.h>

struct pause {
    int holder, socket;
    gint64 began;
    double seconds; /* that it lasted, once the holder has said so */
};

/* Stops all threads but those whose ids are keys of `spared`. Returns 0, or else an errno and needs no end.
 */
int pause_begin(struct pause *pause, int pid, GHashTable *spared, double most_seconds);

bool pause_holds(struct pause *pause);

/* Returns how long it lasted. */
double pause_end(struct pause *pause);

#endif
