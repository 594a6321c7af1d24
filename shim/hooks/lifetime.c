/* The ways in which a process image ends without running exit handlers, and a parent hears of it. */
#include "common/folder.h"
#include "shim/base/aside.h"
#include "shim/base/next.h"
#include "shim/process/image.h"
#include "shim/process/tree.h"
#include "shim/tracker/tracker.h"

#include <alloca.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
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

/* After Ctrl-C, Python and the shells tidy up and then end themselves this way. */
EXPORT int kill(pid_t pid, int signal)
{
    struct sigaction action;
    sigset_t blocked;
    if (signal == SIGINT && !tracker_is_confined && pid == getpid() &&
        sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_DFL &&
        pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, signal))
        image_finish(MLEAK_END_SIGNALLED, signal);
    return NEXT(kill)(pid, signal);
}

#define EXEC(call) (image_before_exec(), exec_returned(call))

static int exec_returned(int result)
{
    image_after_failed_exec();
    return result;
}

EXPORT int execve(const char *path, char *const arguments[], char *const variables[])
{
    return EXEC(NEXT(execve)(path, arguments, variables));
}

EXPORT int fexecve(int fd, char *const arguments[], char *const variables[])
{
    return EXEC(NEXT(fexecve)(fd, arguments, variables));
}

EXPORT int execv(const char *path, char *const arguments[])
{
    return EXEC(NEXT(execv)(path, arguments));
}

EXPORT int execvp(const char *file, char *const arguments[])
{
    return EXEC(NEXT(execvp)(file, arguments));
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const variables[])
{
    return EXEC(NEXT(execvpe)(file, arguments, variables));
}

enum listed_form { PLAIN, SEARCHING, WITH_ENVIRONMENT };

static int exec_listed(enum listed_form form, const char *path, const char *first, va_list rest)
{
    size_t count = 1;
    va_list counting;
    va_copy(counting, rest);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char **arguments = alloca(count * sizeof *arguments);
    for (size_t i = 0; i < count; i++)
        arguments[i] = i ? va_arg(rest, char *) : (char *)first;
    char **variables = form == WITH_ENVIRONMENT ? va_arg(rest, char **) : environ;
    return form == SEARCHING ? execvp(path, arguments) : execve(path, arguments, variables);
}

#define DEFINE_LISTED_EXEC(name, form)                        \
    EXPORT int name(const char *path, const char *first, ...) \
    {                                                         \
        va_list rest;                                         \
        va_start(rest, first);                                \
        int result = exec_listed(form, path, first, rest);    \
        va_end(rest);                                         \
        return result;                                        \
    }

DEFINE_LISTED_EXEC(execl, PLAIN)
DEFINE_LISTED_EXEC(execlp, SEARCHING)
DEFINE_LISTED_EXEC(execle, WITH_ENVIRONMENT)

struct death {
    int pid, signal;
};

static void write_note(void *argument)
{
    const struct death *death = argument;
    write_death_note(tree_folder(), death->pid, death->signal);
}

static void child_was_killed(int pid, int signal)
{
    if (tracker_enter_own_process()) {
        run_aside(write_note, &(struct death){pid, signal});
        tracker_leave();
    }
}

EXPORT pid_t wait4(pid_t wanted, int *status, int flags, struct rusage *usage)
{
    int unwanted;
    status = status ? status : &unwanted;
    pid_t pid = NEXT(wait4)(wanted, status, flags, usage);
    if (pid > 0 && WIFSIGNALED(*status))
        child_was_killed(pid, WTERMSIG(*status));
    return pid;
}

EXPORT pid_t wait3(int *status, int flags, struct rusage *usage)
{
    return wait4(-1, status, flags, usage);
}

EXPORT pid_t waitpid(pid_t wanted, int *status, int flags)
{
    return wait4(wanted, status, flags, NULL);
}

EXPORT pid_t wait(int *status)
{
    return wait4(-1, status, 0, NULL);
}

EXPORT int waitid(idtype_t kind, id_t id, siginfo_t *info, int flags)
{
    int result = NEXT(waitid)(kind, id, info, flags);
    if (result == 0 && info && info->si_pid && (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED) &&
        !(flags & WNOWAIT))
        child_was_killed(info->si_pid, info->si_status);
    return result;
}
