/*
 * Stresses hooks that a signal handler calls while the thread is in another hook, on an
 * alternative stack, and a handler that forks.
 * Planted: fn=leak_after_signals count=10 bytes=40960
 */
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

static volatile sig_atomic_t handled;

static void handle(int signal)
{
    int saved_errno = errno, fd = open("/dev/null", O_RDONLY), status;
    void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(fd >= 0 && !close(fd) && page != MAP_FAILED && !munmap(page, 4096));
    if (++handled % 100 == 0) {
        pid_t child = fork();
        if (!child)
            _exit(close(open("/dev/null", O_RDONLY)));
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    errno = saved_errno;
}

NOINLINE void leak_after_signals(void)
{
    LEAK_BLOCKS(10);
}

int main(int argc, char **argv)
{
    static char stack[32 << 10];
    CHECK(!sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
    CHECK(!sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL));
    CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL));
    /* Not malloc: with it interrupted, fork would hang in most allocators' own handlers. */
    while (handled < 1500)
        CHECK(!close(dup(0)));
    CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL));
    leak_after_signals();
    say_ok();
}
