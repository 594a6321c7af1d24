#include "io/remote/base/pipe_signal.h"

#include <pthread.h>
#include <stddef.h>

static sigset_t pipe_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

void pipe_signal_block(sigset_t *before)
{
    sigset_t set = pipe_signal();
    pthread_sigmask(SIG_BLOCK, &set, before);
}

void pipe_signal_restore(const sigset_t *before)
{
    if (sigismember(before, SIGPIPE))
        return;
    sigset_t set = pipe_signal();
    sigtimedwait(&set, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}
