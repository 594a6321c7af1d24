/* Allows itself only the system calls that it makes, and then makes a call of each kind that mleak hooks. */
#include "filters.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define ALLOW(call) ON(SYS_##call, SECCOMP_RET_ALLOW)

/* clang-format off */
static struct sock_filter rules[] = {
    LOAD(nr), ALLOW(write), ALLOW(brk), ALLOW(mmap), ALLOW(munmap), ALLOW(getrandom), ALLOW(openat), ALLOW(close),
    ALLOW(unlinkat), ALLOW(kill), ALLOW(clone), ALLOW(set_robust_list), ALLOW(wait4), ALLOW(exit_group),
    ANSWER(SECCOMP_RET_KILL_PROCESS)};
/* clang-format on */

static struct sock_filter nearly_all[] = {LOAD(nr), ON(SYS_truncate, SECCOMP_RET_KILL_PROCESS),
                                          ANSWER(SECCOMP_RET_ALLOW)};

static void use_every_hook(void)
{
    for (int i = 0; i < 100000; i++)
        free(keep(realloc(malloc(1000), 1 + i * 3)));
    CHECK(!munmap(mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1 << 20));
    CHECK(!close(open("/dev/null", O_RDONLY)) && unlinkat(AT_FDCWD, "missing", 0));
    int status;
    pid_t child = fork();
    if (!child)
        _exit(9);
    CHECK(!kill(child, SIGCONT) && waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 9);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1 && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    if (!strcmp(argv[1], "exec")) {
        install_filter(FILTER(nearly_all));
        return execvp(argv[2], argv + 2);
    }
    if (!strcmp(argv[1], "strict")) {
        CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) && write(STDOUT_FILENO, "ok\n", 3));
        syscall(SYS_exit, 0);
    }
    if (!strcmp(argv[1], "prctl"))
        install_filter(FILTER(rules));
    else if (!strcmp(argv[1], "syscall"))
        CHECK(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, FILTER(rules)));
    else /* only asks whether there is seccomp, as libseccomp does */
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) &&
              syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL));
    use_every_hook();
    return write(STDOUT_FILENO, "ok\n", 3) != 3;
}
