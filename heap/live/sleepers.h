/* Some system calls, such as epoll_wait, fail with EINTR when their thread is merely stopped. A thread that
 * sleeps in one changes no memory, so it is best left asleep. */
#ifndef MLEAK_HEAP_LIVE_SLEEPERS_H
#define MLEAK_HEAP_LIVE_SLEEPERS_H

#include <glib.h>
#include <stdbool.h>

/* Those that have been in such a call for a while, by thread id. */
GHashTable *sleepers_find(int pid);

/* Removes those that have run since they were found. Returns whether there were any. */
bool sleepers_remove_woken(GHashTable *sleepers, int pid);

/* For a thread that the caller has stopped with ptrace: makes such a call begin again instead of failing. */
void restart_broken_call(int tid);

#endif
