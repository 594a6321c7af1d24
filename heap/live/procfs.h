/* What /proc says of another process. Each function gives nothing, or 0, for one that has ended. */
#ifndef MLEAK_HEAP_LIVE_PROCFS_H
#define MLEAK_HEAP_LIVE_PROCFS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The whole of /proc/PID/NAME for the caller to free, or NULL. */
char *proc_read(int pid, const char *name);

/* The same for /proc/PID/task/TID/NAME. */
char *proc_read_thread(int pid, int tid, const char *name);

/* The number after a key such as "TracerPid:" in its status, or -1. */
int64_t proc_status_field(int pid, const char *key);

/* As ps shows it: 'R', 'S', 'D', 'T', 'Z' and so on. */
char proc_state(int pid, int tid);

/* The entries of /proc/PID/FOLDER that are numbers, as ints. Pid 0 stands for /proc itself. */
GArray *proc_list(int pid, const char *folder);

/* Its children, theirs and so on, as ints. Leaves out zombies, and the caller with what that has started. */
GArray *proc_descendants(int pid);

/* Its arguments, or else its name. Never NULL; the caller frees them. */
char **proc_command(int pid);

/* Its private and shared memory, in RAM or in swap. Files' pages are left out, as the kernel can drop them.
 */
double proc_memory_in_use(int pid);

struct thread_call {
    long number;             /* of the system call that it is in, or -1 */
    uintptr_t stack_pointer; /* 0 while it runs */
};

struct thread_call proc_thread_call(int pid, int tid);

#endif
