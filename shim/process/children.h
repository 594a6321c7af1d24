/* Records the programs that this process starts and how they end, so that one which leaves no capture is
 * missed. Each function but the last takes the tracker's lock, and preserves errno. */
#ifndef MLEAK_PROCESS_CHILDREN_H
#define MLEAK_PROCESS_CHILDREN_H

#include "common/outcome.h"

struct child {
    const char *name;
    char *const *arguments;
    bool searching;  /* for the name, in PATH */
    bool is_command; /* the name is a shell's whole command */
    int fd;          /* that the name is relative to, if it is above 0 */
    char *const *variables;
    int pid; /* 0 for an exec, which has yet to be tried */
    uint64_t started_ns;
};

/* The time for a child's `started_ns`. */
uint64_t children_now(void);

/* Returns the record, or 0. Safe in a vfork child. */
mleak_ref children_note_start(const struct child *child);
void children_note_failure(mleak_ref start);

/* Takes what wait4 gave, for a child that ended or only stopped. */
void children_note_end(int pid, int status, const struct rusage *usage);

/* For calls that wait and tell no usage: what all children had used before the call, and the end after it. */
struct rusage children_usage(void);
void children_note_end_since(int pid, int status, const struct rusage *before);

/* When the image ends: its own outcome, and that of each child that it has not waited for. Needs the lock. */
void children_note_last(void);

#endif
