/* Tells requests apart on the TCP connections that the process accepted, whatever their protocol. A request
 * is the first data to arrive on one, or the first since the process last sent on it. All keep errno. */
#ifndef MLEAK_HOOKS_CONNECTIONS_H
#define MLEAK_HOOKS_CONNECTIONS_H

#include <sys/types.h>

/* These two follow descriptor_opened. They return `fd` and `copy`, which may be -1. */
int connection_accepted(int fd);
int connection_copied(int fd, int copy);

/* For a number that is closed or used anew. The caller holds the tracker's lock. */
void connection_forget(int fd);

/* After a call that receives, with its result and its MSG_ flags. Returns `length`. */
ssize_t connection_received(int fd, ssize_t length, int flags);

/* Before a call that sends: by its end, another thread may have received the next request. */
void connection_sending(int fd);

#endif
