/*
 * The requests whose reply is half read, and that no call is running. Any thread may disconnect one; its
 * owner then just makes another attempt. Call all of these with the library lock held.
 */
#ifndef MLEAK_IO_REMOTE_PAUSED_H
#define MLEAK_IO_REMOTE_PAUSED_H

#include "io/remote/http/attempt.h"

#include <sys/queue.h>

struct paused {
    const struct request *request;
    struct attempt *attempt;
    struct session **session; /* which is NULL while there is no connection */
    LIST_ENTRY(paused) link;
};

/* Between these two, its owner must leave the attempt and the session alone. */
void paused_add(struct paused *paused);
void paused_remove(struct paused *paused);

/* For its owner, once it is removed. */
void paused_disconnect(struct paused *paused);

/* Those that read what `change` would change. MinIO lets nobody change an object while a reply reads it. */
void paused_disconnect_conflicting(const struct request *change);

/* For a fork, whose child may write anything while the parent waits for it. */
void paused_disconnect_all(void);

#endif
