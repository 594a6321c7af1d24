/* Runs a command where no process may look into another, on a kernel that has no close_range. */
#include "filters.h"

#include <errno.h>

enum { CLOSE_RANGE = 436 };

int main(int argc, char **argv)
{
    struct sock_filter rules[] = {LOAD(nr), ON(SYS_ptrace, SECCOMP_RET_KILL_PROCESS),
                                  ON(SYS_process_vm_readv, SECCOMP_RET_ERRNO | EPERM),
                                  ON(CLOSE_RANGE, SECCOMP_RET_ERRNO | ENOSYS), ANSWER(SECCOMP_RET_ALLOW)};
    CHECK(argc > 1);
    install_filter(FILTER(rules));
    return execvp(argv[1], argv + 1);
}
