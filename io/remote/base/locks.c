#include "io/remote/base/locks.h"

#include <pthread.h>
#include <time.h>

/* Busy readers must not keep a fork waiting for ever. */
#define UNLOCKED PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP

static pthread_rwlock_t libraries = UNLOCKED;
static pthread_mutex_t state = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth;
static void (*parent_handler)(void), (*child_handler)(void);

void libraries_enter(void)
{
    if (depth++ == 0)
        pthread_rwlock_rdlock(&libraries);
}

void libraries_leave(void)
{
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

void state_lock(void)
{
    pthread_mutex_lock(&state);
}

void state_unlock(void)
{
    pthread_mutex_unlock(&state);
}

static void before_fork(void)
{
    pthread_rwlock_wrlock(&libraries);
    parent_handler();
    state_lock();
}

static void after_fork_in_parent(void)
{
    state_unlock();
    pthread_rwlock_unlock(&libraries);
}

static void after_fork_in_child(void)
{
    child_handler();
    state_unlock();
    /* It cannot be unlocked: it knows its writer by a thread id, which has just changed. */
    libraries = (pthread_rwlock_t)UNLOCKED;
}

void locks_guard_forks(void (*before)(void), void (*in_child)(void))
{
    parent_handler = before;
    child_handler = in_child;
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
