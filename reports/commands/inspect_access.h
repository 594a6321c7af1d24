/* Why a process cannot be inspected, and the remedy. The caller frees each message. */
#ifndef MLEAK_COMMANDS_INSPECT_ACCESS_H
#define MLEAK_COMMANDS_INSPECT_ACCESS_H

/* NULL if the id is that of a living process that has memory of its own. */
char *why_not_a_process(int pid);

/* For an errno from target_open or target_snapshot. */
char *why_refused(int pid, int error);

#endif
