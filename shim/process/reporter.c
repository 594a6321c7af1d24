#include "shim/process/reporter.h"

#include "common/beside.h"
#include "shim/base/notice.h"
#include "shim/base/pages.h"
#include "shim/base/thread.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_STACK = 64 << 10, MOST_VARIABLES = 32, CANNOT_RUN = 127 };

static char command[PATH_MAX];

void reporter_find(void)
{
    if (!path_beside(MLEAK_COMMAND_FROM_SHIM, command))
        command[0] = '\0';
}

/* Only what the command uses: the job's library paths and preloads were not meant for it. */
static void choose_environment(char **chosen)
{
    static const char *const wanted[] = {
        "TERM=", "NO_COLOR=", "TMPDIR=", "HOME=", "LANG=", "LC_ALL=", "LC_CTYPE="};
    size_t count = 0;
    for (char **entry = environ; entry && *entry && count + 1 < MOST_VARIABLES; entry++)
        for (size_t i = 0; i < COUNT_OF(wanted); i++)
            if (strncmp(*entry, wanted[i], strlen(wanted[i])) == 0)
                chosen[count++] = *entry;
    chosen[count] = NULL;
}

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
    char *arguments[] = {command, "report", "--at-exit", folder, NULL}, *variables[MOST_VARIABLES];
    choose_environment(variables);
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
    syscall(SYS_execve, command, arguments, variables);
    return CANNOT_RUN;
}

/* Not posix_spawn, which allocates for its file actions: _exit may be called from a signal handler. */
static bool run_reporter(const char *folder)
{
    char *stack = raw_map(NULL, CHILD_STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (!stack || access(command, X_OK) != 0)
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
