/* mmap and its kin. libc's own uses, for malloc and for threads' stacks, never pass through here. */
#include "shim/gauges/allocator.h"
#include "shim/hooks/next.h"
#include "shim/tracker/attribution.h"
#include "shim/tracker/blocks.h"
#include "shim/tracker/events.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/state.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

/* An allocator's segments hold blocks that are counted already. It may also hold its locks, or be starting.
 */
static bool enter_for(const void *caller)
{
    return !allocator_contains(caller) && tracker_enter();
}

static void *mapped(void *start, size_t length, int protection, int flags, const void *caller)
{
    if (start == MAP_FAILED) {
        /* Huge pages come from a reserve that is usually empty, and whoever asks for them expects that. */
        if (errno == ENOMEM && !(flags & MAP_HUGETLB) && !allocator_contains(caller))
            block_refused(length);
    } else if (!this_thread.in_allocator && enter_for(caller)) {
        struct mleak_site *site = tracker_site_here(MLEAK_MAPPING);
        if (ranges_add(&tracker.ranges, site, (uintptr_t)start, length, protection, flags))
            gauges_measure_ranges(&tracker.gauges);
        failures_note_host_success(&tracker.failures, site, length);
        tracker_leave();
    }
    return start;
}

EXPORT void *mmap(void *hint, size_t length, int protection, int flags, int fd, off_t offset)
{
    return mapped(NEXT(mmap)(hint, length, protection, flags, fd, offset), length, protection, flags, CALLER);
}

EXPORT void *mmap64(void *hint, size_t length, int protection, int flags, int fd, off64_t offset)
{
    return mapped(NEXT(mmap64)(hint, length, protection, flags, fd, offset), length, protection, flags,
                  CALLER);
}

EXPORT int munmap(void *start, size_t length)
{
    /* Before the real call, after which another thread may map the same addresses. */
    bool valid = length && (uintptr_t)start % (uintptr_t)getpagesize() == 0 && length <= INTPTR_MAX;
    if (valid && enter_for(CALLER)) {
        tracker_tick();
        gauges_before_unmapping(&tracker.gauges, (uintptr_t)start, length);
        ranges_remove(&tracker.ranges, (uintptr_t)start, length);
        tracker_leave();
    }
    return NEXT(munmap)(start, length);
}

EXPORT void *mremap(void *old, size_t old_length, size_t length, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *target = va_arg(rest, void *);
    va_end(rest);
    if (!enter_for(CALLER))
        return NEXT(mremap)(old, old_length, length, flags, target);
    /* Within the lock, so that nobody's use of the old addresses is recorded before their release. */
    void *start = (void *)syscall(SYS_mremap, old, old_length, length, flags,
                                  flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? target : NULL);
    if (start == MAP_FAILED) {
        this_thread.saved_errno = errno;
        /* One that may not move is refused whenever it has a neighbour. */
        if (errno == ENOMEM && flags & MREMAP_MAYMOVE)
            failures_note_host_refusal(&tracker.failures, tracker_site_here(MLEAK_HEAP), length);
    } else {
        tracker_tick();
        ranges_move(&tracker.ranges, (uintptr_t)old, flags & MREMAP_DONTUNMAP ? 0 : old_length,
                    (uintptr_t)start, length);
    }
    tracker_leave();
    return start;
}
