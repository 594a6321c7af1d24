/* The program's clocks, which the shim reads too, move only when it says so. Link with -rdynamic. */
#ifndef MLEAK_TESTS_OWN_CLOCK_H
#define MLEAK_TESTS_OWN_CLOCK_H

#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long long user_us, kernel_us, processor_tick_us = 1;

int clock_gettime(clockid_t clock, struct timespec *time)
{
    long long now = 1000000 + user_us + kernel_us;
    (void)clock;
    *time = (struct timespec){now / 1000000, now % 1000000 * 1000};
    return 0;
}

int getrusage(__rusage_who_t whose, struct rusage *usage)
{
    int result = (int)syscall(SYS_getrusage, whose, usage);
    long long counted_us = user_us - user_us % processor_tick_us;
    usage->ru_utime = (struct timeval){counted_us / 1000000, counted_us % 1000000};
    usage->ru_stime = (struct timeval){kernel_us / 1000000, kernel_us % 1000000};
    return result;
}

#endif
