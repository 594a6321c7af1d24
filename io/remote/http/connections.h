/* A pool of libcurl sessions. Each keeps its connections open between calls, and serves one thread at a time.
 */
#ifndef MLEAK_IO_REMOTE_CONNECTIONS_H
#define MLEAK_IO_REMOTE_CONNECTIONS_H

#include "io/remote/base/libraries.h"

#include <poll.h>
#include <stdbool.h>

enum { SLOTS = 8, MOST_WATCHED = 4 * SLOTS };

struct session {
    CURLM *multi;
    CURL *easy[SLOTS];
    struct pollfd watched[MOST_WATCHED];
    nfds_t watched_count;
    bool busy, inherited;
    bool streams;  /* set by its user for one long reply, until it is returned */
    size_t due;    /* then, how many bytes of that reply are sure to come */
    bool had_work; /* in the last session_advance */
    struct session *next;
};

struct session *session_take(void); /* NULL without memory */
void session_return(struct session *session);

/* The handle of a slot, with no options but those of the pool. NULL without memory. */
CURL *session_handle(struct session *session, int slot);

/* Waits for the network, then lets libcurl work. False if a signal ended the wait. */
bool session_advance(struct session *session, int longest_wait_ms);

/* For the child of a fork, with the state lock held. It does only what a signal handler may. */
void connections_disown(void);

#endif
