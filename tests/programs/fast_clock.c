/* Preloaded after the shim, makes every clock and the CPU time run SPEED times as fast. */
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef SPEED
#define SPEED 1000000
#endif

int clock_gettime(clockid_t clock, struct timespec *time)
{
    static long long origins[CLOCK_BOOTTIME + 1];
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (result != 0 || clock < 0 || clock > CLOCK_BOOTTIME)
        return result;
    long long now = time->tv_sec * 1000000000LL + time->tv_nsec;
    if (!origins[clock])
        origins[clock] = now;
    now = origins[clock] + (now - origins[clock]) * SPEED;
    *time = (struct timespec){now / 1000000000, now % 1000000000};
    return 0;
}

static struct timeval scaled(struct timeval time)
{
    long long microseconds = (time.tv_sec * 1000000LL + time.tv_usec) * SPEED;
    return (struct timeval){microseconds / 1000000, microseconds % 1000000};
}

int getrusage(__rusage_who_t whose, struct rusage *usage)
{
    int result = (int)syscall(SYS_getrusage, whose, usage);
    usage->ru_utime = scaled(usage->ru_utime);
    usage->ru_stime = scaled(usage->ru_stime);
    return result;
}
