#include "io/remote/http/paused.h"

#include "io/remote/base/pipe_signal.h"

#include <pthread.h>
#include <string.h>

/*
 * Covers the list, and all that its members point to. It comes between the library lock and the state lock,
 * so a fork never finds it held.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, paused) all;

void paused_add(struct paused *paused)
{
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&all, paused, link);
    pthread_mutex_unlock(&lock);
}

void paused_remove(struct paused *paused)
{
    pthread_mutex_lock(&lock);
    LIST_REMOVE(paused, link);
    pthread_mutex_unlock(&lock);
}

void paused_disconnect(struct paused *paused)
{
    struct session *session = *paused->session;
    if (!session)
        return;
    sigset_t signals;
    pipe_signal_block(&signals);
    if (paused->attempt->request)
        attempt_stop(paused->attempt, session);
    session_return(session);
    *paused->session = NULL;
    pipe_signal_restore(&signals);
}

/* A request to the bucket itself may remove any of its objects. */
static bool conflicts(const struct request *reading, const struct request *change)
{
    return strcmp(reading->bucket, change->bucket) == 0 &&
           (!*change->key || strcmp(reading->key, change->key) == 0);
}

static void disconnect_for(const struct request *change)
{
    pthread_mutex_lock(&lock);
    for (struct paused *each = LIST_FIRST(&all); each; each = LIST_NEXT(each, link))
        if (!change || conflicts(each->request, change))
            paused_disconnect(each);
    pthread_mutex_unlock(&lock);
}

void paused_disconnect_conflicting(const struct request *change)
{
    if (change->bucket && strcmp(change->method, "GET") != 0 && strcmp(change->method, "HEAD") != 0)
        disconnect_for(change);
}

void paused_disconnect_all(void)
{
    disconnect_for(NULL);
}
