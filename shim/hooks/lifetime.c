/* The ways in which a process ends without running exit handlers. */
#include "shim/hooks/next.h"
#include "shim/process/image.h"
#include "shim/tracker/state.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

EXPORT void _exit(int status)
{
    image_finish(MLEAK_END_EXITED, status & 0xff);
    for (;;)
        syscall(SYS_exit_group, status);
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

EXPORT void quick_exit(int status)
{
    image_finish(MLEAK_END_EXITED, status & 0xff);
    NEXT(quick_exit)(status);
    _exit(status);
}

/* libc's own would end the parent unseen. */
EXPORT int daemon(int keeps_directory, int keeps_streams)
{
    pid_t child = fork();
    if (child > 0)
        _exit(0);
    if (child < 0 || setsid() < 0 || (!keeps_directory && chdir("/") != 0))
        return -1;
    if (keeps_streams)
        return 0;
    int nothing = open("/dev/null", O_RDWR);
    if (nothing < 0)
        return -1;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    return nothing > STDERR_FILENO ? close(nothing) : 0;
}

/* Python, the shells and many servers tidy up when they are told to stop, and then pass the signal on to
 * themselves. */
static bool is_request_to_stop(int signal)
{
    return (signal == SIGINT || signal == SIGTERM || signal == SIGHUP) && !tracker_is_confined;
}

static void finish_if_fatal(int signal)
{
    struct sigaction action;
    sigset_t blocked;
    if (sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_DFL &&
        pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, signal) &&
        getpid() != 1) /* a container's first process does not die of these */
        image_finish(MLEAK_END_SIGNALLED, signal);
}

EXPORT int kill(pid_t pid, int signal)
{
    if (is_request_to_stop(signal) && pid == getpid())
        finish_if_fatal(signal);
    return NEXT(kill)(pid, signal);
}

EXPORT int raise(int signal)
{
    if (is_request_to_stop(signal))
        finish_if_fatal(signal);
    return NEXT(raise)(signal);
}
