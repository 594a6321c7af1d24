/* Preloaded behind the shim, it shortens each second of waiting for the lock. It says when a thread has
 * waited for more of them than it would for a holder that is stuck. */
#include "support.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <sys/syscall.h>

enum { SHORT_SECOND_NS = 150000000, TOO_MANY = 12 };

long syscall(long number, ...)
{
    static long (*next)(long, ...);
    static int timeouts;
    if (!next)
        next = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    va_list rest;
    va_start(rest, number);
    long a = va_arg(rest, long), b = va_arg(rest, long), c = va_arg(rest, long), d = va_arg(rest, long),
         e = va_arg(rest, long), f = va_arg(rest, long);
    va_end(rest);
    if (number != SYS_futex || (int)b != FUTEX_WAIT_PRIVATE || !d || !((struct timespec *)d)->tv_sec)
        return next(number, a, b, c, d, e, f);
    long result = next(number, a, b, c, &(struct timespec){.tv_nsec = SHORT_SECOND_NS});
    if (result < 0 && errno == ETIMEDOUT && ++timeouts == TOO_MANY)
        CHECK(write(STDOUT_FILENO, "waited\n", 7) > 0);
    return result;
}
