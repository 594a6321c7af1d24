/* Exits with 32 TiB of writable address space, of which one page near the end points to a block.
 * Usage: sparse_mapping [lose] [plain] [killed|asked|ticking]
 *   lose: another block is lost.  plain: an ordinary variable points to the block too.
 *   The rest send a signal during the exit: a fatal one, a handled SIGTERM, or a timer's again and again. */
#include "support.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>

static void *volatile plain;
static uintptr_t main_frame;

static void check_stack(int signal)
{
    CHECK(main_frame - (uintptr_t)__builtin_frame_address(0) < 1 << 20);
}

/* The clock of processor time stands still while the machine is busy with something else. */
static void send_soon(int number, void (*handler)(int), long interval_ns)
{
    timer_t timer;
    signal(number, handler);
    CHECK(!timer_create(CLOCK_PROCESS_CPUTIME_ID,
                        &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number}, &timer));
    CHECK(!timer_settime(timer, 0, &(struct itimerspec){{0, interval_ns}, {0, 200000000}}, NULL));
}

int main(int argc, char **argv)
{
    char *shadow =
        mmap(0, 32ul << 40, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(shadow != MAP_FAILED);
    void *volatile *slot = (void *)(shadow + (31ul << 40));
    *slot = malloc(100);
    plain = has_argument(argc, argv, "plain") ? *slot : NULL;
    if (has_argument(argc, argv, "lose"))
        keep(malloc(300)); /* culprit */
    main_frame = (uintptr_t)argv;
    if (has_argument(argc, argv, "killed"))
        send_soon(SIGUSR1, SIG_DFL, 0);
    if (has_argument(argc, argv, "asked"))
        send_soon(SIGTERM, check_stack, 0);
    if (has_argument(argc, argv, "ticking"))
        send_soon(SIGALRM, check_stack, 10000000);
}
