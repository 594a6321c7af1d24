/* Loses 20 MiB at once, works, and ends in the way that its argument names. */
#include "support.h"

#include <signal.h>
#include <sys/syscall.h>

NOINLINE static void lose(int blocks)
{
    for (int i = 0; i < blocks; i++)
        keep(malloc(64 << 10)); /* culprit */
}

int main(int argc, char **argv)
{
    lose(has_argument(argc, argv, "nothing") ? 0 : 320);
    work_for(300000);
    if (has_argument(argc, argv, "quick_exit"))
        quick_exit(4);
    if (has_argument(argc, argv, "syscall"))
        syscall(SYS_exit_group, 4);
    if (has_argument(argc, argv, "raise"))
        raise(SIGTERM);
    if (has_argument(argc, argv, "daemon"))
        CHECK(!daemon(1, 0));
    else
        say_ok();
    pause();
}
