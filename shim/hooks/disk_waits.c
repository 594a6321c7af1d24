/* Calls that wait for the disk. On a busy one, a job's last few milliseconds of tidying up would pass for a
 * long stretch of work in which nothing grew. They take no lock, as signal handlers call them. */
#include "common/system.h"
#include "shim/base/thread.h"
#include "shim/hooks/next.h"
#include "shim/tracker/state.h"

#include <stdio.h>
#include <unistd.h>

static uint64_t now(void)
{
    return tracker_is_confined ? 0 : time_ns(CLOCK_MONOTONIC);
}

#define WAITS_FOR_DISK(function, parameters, ...)                             \
    EXPORT int function parameters                                            \
    {                                                                         \
        uint64_t start = now();                                               \
        int result = NEXT(function)(__VA_ARGS__);                             \
        work_clock_note_disk_wait(&tracker.clock, MAX(now(), start) - start); \
        return result;                                                        \
    }

WAITS_FOR_DISK(unlink, (const char *path), path)
WAITS_FOR_DISK(unlinkat, (int folder, const char *path, int flags), folder, path, flags)
WAITS_FOR_DISK(rmdir, (const char *path), path)
WAITS_FOR_DISK(remove, (const char *path), path)
WAITS_FOR_DISK(fsync, (int fd), fd)
WAITS_FOR_DISK(fdatasync, (int fd), fd)
