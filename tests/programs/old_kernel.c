/* Runs a command on a kernel that knows no ioctl, and so cannot scan for pages, like those before Linux 6.7.
 */
#include "filters.h"

#include <errno.h>

int main(int argc, char **argv)
{
    struct sock_filter rules[] = {LOAD(nr), ON(SYS_ioctl, SECCOMP_RET_ERRNO | ENOTTY),
                                  ANSWER(SECCOMP_RET_ALLOW)};
    install_filter(FILTER(rules));
    return execvp(argv[1], argv + 1);
}
