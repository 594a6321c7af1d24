/* Calls with which a program restricts itself, and would hold the shim's doings against itself. The shim
 * steps back before each. */
#include "shim/base/pages.h"
#include "shim/hooks/hooks.h"
#include "shim/hooks/next.h"
#include "shim/process/image.h"
#include "shim/process/title.h"
#include "shim/tracker/state.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Libraries learn whether seccomp is there from calls that must fail: with no filter, or with unknown flags.
 */
static void before_prctl(long option, long mode, long filter)
{
    bool filters = option == PR_SET_SECCOMP && (mode == SECCOMP_MODE_STRICT || filter);
    if (filters || (option == PR_SET_TSC && mode == PR_TSC_SIGSEGV))
        image_confine();
}

static void before_seccomp(long operation, long flags, long filter)
{
    if ((operation == SECCOMP_SET_MODE_STRICT && !flags) || (operation == SECCOMP_SET_MODE_FILTER && filter))
        image_confine();
}

/* Asking the kernel for more than the limit settles whether the process is exempt from it. */
static bool locking_is_limited(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return false;
    size_t size = limit.rlim_cur + (size_t)getpagesize();
    void *probe =
        raw_map(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_LOCKED, -1);
    if (probe)
        raw_unmap(probe, size);
    return !probe;
}

static void before_mlockall(void)
{
    int saved_errno = errno;
    if (tracker_state == RECORDING && locking_is_limited())
        image_give_up_memory();
    errno = saved_errno;
}

EXPORT int mlockall(int flags)
{
    before_mlockall();
    return NEXT(mlockall)(flags);
}

/* Both ABIs let these two pass on arguments that were never given. */
EXPORT int prctl(int option, ...)
{
    va_list rest;
    va_start(rest, option);
    long a = va_arg(rest, long), b = va_arg(rest, long), c = va_arg(rest, long), d = va_arg(rest, long);
    va_end(rest);
    before_prctl(option, (int)a, b);
    if (option == PR_SET_NAME) /* no restriction, but it comes by the same call */
        title_note((const char *)a);
    return NEXT(prctl)(option, a, b, c, d);
}

EXPORT long syscall(long number, ...)
{
    va_list rest;
    va_start(rest, number);
    long a = va_arg(rest, long), b = va_arg(rest, long), c = va_arg(rest, long), d = va_arg(rest, long),
         e = va_arg(rest, long), f = va_arg(rest, long);
    va_end(rest);
    if (number == SYS_seccomp)
        before_seccomp((int)a, (int)b, c);
    else if (number == SYS_prctl)
        before_prctl((int)a, (int)b, c);
    else if (number == SYS_mlockall)
        before_mlockall();
    else if (number == SYS_exit_group)
        image_finish(MLEAK_END_EXITED, (int)(a & 0xff));
    return NEXT(syscall)(number, a, b, c, d, e, f);
}

struct restriction restriction_named(const char *name)
{
#define X(call) strcmp(name, #call) == 0 ? (struct restriction){(void *)(call), NEXT_ADDRESS(call)}:
    return X(mlockall) X(prctl) X(syscall)(struct restriction){0};
#undef X
}
