#include "io/remote/http/forks.h"

#include "io/remote/base/locks.h"
#include "io/remote/http/paused.h"

#include <pthread.h>

static void before_fork(void)
{
    libraries_lock_for_fork();
    paused_disconnect_all();
    state_lock();
}

static void in_parent(void)
{
    state_unlock();
    libraries_unlock_in_parent();
}

static void in_child(void)
{
    connections_disown();
    state_unlock();
    libraries_unlock_in_child();
}

static void add_handlers(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

void guard_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_handlers);
}
