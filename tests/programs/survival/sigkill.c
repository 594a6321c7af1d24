/*
 * Stresses the leaking process gets SIGKILL (the OOM killer) 1.2 s after it leaks. By default
 * the victim is a forked child; with any argument it is the process itself (prints ok, status
 * 137).
 * Planted: fn=leak_then_killed count=10 bytes=40960
 */
#include "support.h"

#include <signal.h>
#include <sys/wait.h>

NOINLINE void leak_then_killed(void)
{
    LEAK_BLOCKS(10);
}
static void victim(void)
{
    leak_then_killed();
    for (int i = 0; i < 120; i++) {
        free(keep(malloc(100)));
        usleep(10000);
    }
    raise(SIGKILL);
}
int main(int argc, char **argv)
{
    int st;
    if (argc > 1) {
        say_ok();
        victim();
    }
    pid_t p = fork();
    if (!p)
        victim();
    CHECK(waitpid(p, &st, 0) == p && WIFSIGNALED(st) && WTERMSIG(st) == SIGKILL);
    say_ok();
}
