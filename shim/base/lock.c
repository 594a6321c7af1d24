#include "shim/base/lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { FREE, HELD, CONTENDED };
enum { SPINS = 2000, PATIENCE_SECONDS = 10 };

static bool try_acquire(struct lock *lock)
{
    uint32_t expected = FREE;
    return __atomic_compare_exchange_n(&lock->state, &expected, HELD, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

static bool wait_for(struct lock *lock)
{
    for (int spin = 0; spin < SPINS; spin++)
        if (__atomic_load_n(&lock->state, __ATOMIC_RELAXED) == FREE && try_acquire(lock))
            return true;
    /* Timeouts are counted and the clock is not read, so that a job that was suspended is not taken for
     * stuck. */
    int timeouts = 0;
    while (__atomic_exchange_n(&lock->state, CONTENDED, __ATOMIC_ACQUIRE) != FREE) {
        uint32_t progress = __atomic_load_n(&lock->progress, __ATOMIC_RELAXED);
        struct timespec second = {.tv_sec = 1};
        bool timed_out = syscall(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, CONTENDED, &second) != 0 &&
                         errno == ETIMEDOUT;
        timeouts = progress == __atomic_load_n(&lock->progress, __ATOMIC_RELAXED) ? timeouts + timed_out : 0;
        if (timeouts == PATIENCE_SECONDS)
            return false;
    }
    return true;
}

bool lock_acquire(struct lock *lock)
{
    return try_acquire(lock) || wait_for(lock);
}

void lock_note_progress(struct lock *lock)
{
    __atomic_store_n(&lock->progress, lock->progress + 1, __ATOMIC_RELAXED);
}

void lock_release(struct lock *lock)
{
    lock_note_progress(lock);
    if (__atomic_exchange_n(&lock->state, FREE, __ATOMIC_RELEASE) == CONTENDED)
        syscall(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
