/* Where each thread of a paused process is. */
#ifndef MLEAK_HEAP_LIVE_THREADS_H
#define MLEAK_HEAP_LIVE_THREADS_H

#include "heap/graph/job.h"

struct python_frame {
    const char *file, *function;
    unsigned line;
};

struct live_thread {
    int tid;
    const char *name;        /* Python's, or else the kernel's */
    uintptr_t stack_pointer; /* or 0 */
    uintptr_t ident;         /* its pthread_t if it runs Python, or 0 */
    GArray *frames;          /* of python_frame, innermost first */
};

/* Returns live_threads, the main one first. */
GArray *read_threads(struct job *job, int pid, GStringChunk *strings);

/* The files of the user's own modules, as Python has them. */
GPtrArray *read_users_files(struct job *job, GStringChunk *strings);

#endif
