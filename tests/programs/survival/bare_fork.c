/*
 * Stresses a fork that runs no fork handlers. The child must not write to its parent's capture.
 * Planted: fn=leak_on_both_sides count=20 bytes=81920
 */
#include "support.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

NOINLINE void leak_on_both_sides(void)
{
    LEAK_BLOCKS(10);
}

int main(void)
{
    int status;
    void *inherited = keep(malloc(100));
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    free(inherited);
    leak_on_both_sides();
    if (!child)
        _exit(0);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    say_ok();
}
