/* What a process does for being in a scheduler's job. The scheduler may end it with a signal, which leaves no
 * chance to report, so all is done at the start. */
#ifndef MLEAK_PROCESS_SCHEDULED_H
#define MLEAK_PROCESS_SCHEDULED_H

/* Records the job in the new capture, and lists the tree under its id. A root also says how to get the
 * report. */
void scheduled_start(const char *executable);

#endif
