/* The calls by which a parent hears of a child's end. */
#include "shim/base/thread.h"
#include "shim/hooks/next.h"
#include "shim/process/children.h"

#include <sys/wait.h>

EXPORT pid_t wait4(pid_t wanted, int *status, int flags, struct rusage *usage)
{
    int unwanted_status;
    struct rusage unwanted_usage;
    status = status ? status : &unwanted_status;
    usage = usage ? usage : &unwanted_usage;
    pid_t pid = NEXT(wait4)(wanted, status, flags, usage);
    if (pid > 0)
        children_note_end(pid, *status, usage);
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
    struct rusage before = children_usage();
    int result = NEXT(waitid)(kind, id, info, flags);
    if (result != 0 || !info || !info->si_pid || flags & WNOWAIT)
        return result;
    if (info->si_code == CLD_EXITED)
        children_note_end_since(info->si_pid, W_EXITCODE(info->si_status, 0), &before);
    else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        children_note_end_since(info->si_pid, W_EXITCODE(0, info->si_status), &before);
    return result;
}
