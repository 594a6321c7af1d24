#include "shim/process/reporter.h"

#include "shim/base/command.h"
#include "shim/base/notice.h"
#include "shim/base/pages.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Until its exec the child shares the program's memory, which the program's handlers would write to. */
static void drop_signal_handlers(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
}

static int become_reporter(void *folder)
{
    int stream = notice_stream();
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (stream != fd)
            syscall(SYS_dup3, stream, fd, 0);
    /* The program may have used up its descriptors, and the command needs some. */
    for (int fd = STDERR_FILENO + 1; fd < 256; fd++)
        syscall(SYS_close, fd);
    drop_signal_handlers();
    uint64_t none = 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &none, NULL, sizeof none);
    return command_exec((char *[]){NULL, "report", "--at-exit", folder, NULL});
}

/* Not posix_spawn, which allocates for its file actions: _exit may be called from a signal handler. */
static bool run_reporter(const char *folder)
{
    char *stack = raw_map(NULL, CHILD_STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (!stack || !command_exists())
        return false;
    uint64_t all = ~(uint64_t)0, blocked;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &blocked, sizeof all);
    int status = 0,
        child = clone(become_reporter, stack + CHILD_STACK, CLONE_VM | CLONE_VFORK | SIGCHLD, (void *)folder);
    blocked |= (uint64_t)1 << (SIGCHLD - 1);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof blocked);
    while (child > 0 && syscall(SYS_wait4, child, &status, 0, NULL) < 0 && errno == EINTR)
        continue;
    return child > 0 && WIFEXITED(status) && WEXITSTATUS(status) != CANNOT_RUN;
}

void show_report(const char *folder)
{
    if (notice_stream() >= 0 && !run_reporter(folder))
        notice("for the report, run: mleak report %s", folder);
}
