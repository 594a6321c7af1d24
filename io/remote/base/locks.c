#include "io/remote/base/locks.h"

#include <assert.h>
#include <pthread.h>

/* Busy readers must not keep a fork waiting for ever. */
#define UNLOCKED PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP

static pthread_rwlock_t libraries = UNLOCKED;
static pthread_mutex_t state = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth;

void libraries_enter(void)
{
    if (depth++ == 0)
        pthread_rwlock_rdlock(&libraries);
}

void libraries_leave(void)
{
    assert(depth > 0);
    if (--depth == 0)
        pthread_rwlock_unlock(&libraries);
}

unsigned libraries_pause(void)
{
    /* The interrupt handler, which runs during a pause, may call in afresh. */
    unsigned entered = depth;
    depth = 0;
    pthread_rwlock_unlock(&libraries);
    return entered;
}

void libraries_resume(unsigned entered)
{
    pthread_rwlock_rdlock(&libraries);
    depth = entered;
}

void libraries_lock_for_fork(void)
{
    pthread_rwlock_wrlock(&libraries);
}

void libraries_unlock_in_parent(void)
{
    pthread_rwlock_unlock(&libraries);
}

void libraries_unlock_in_child(void)
{
    /* It cannot be unlocked: it knows its writer by a thread id, which has just changed. */
    libraries = (pthread_rwlock_t)UNLOCKED;
}

void state_lock(void)
{
    pthread_mutex_lock(&state);
}

void state_unlock(void)
{
    pthread_mutex_unlock(&state);
}
