#include "allocator/base/lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SPINS = 200, LONGEST_SLEEP_NS = 1000000 };

static void futex(struct lock *lock, int operation, const struct timespec *timeout)
{
    int saved_errno = errno;
    syscall(SYS_futex, &lock->held, operation, 1, timeout, NULL, 0);
    errno = saved_errno;
}

static bool try_acquire(struct lock *lock)
{
    return !__atomic_load_n(&lock->held, __ATOMIC_RELAXED) &&
           !__atomic_exchange_n(&lock->held, 1, __ATOMIC_ACQUIRE);
}

__attribute__((noinline)) void lock_wait(struct lock *lock)
{
    for (int spins = 0; spins < SPINS; spins++)
        if (try_acquire(lock))
            return;
    do {
        __atomic_store_n(&lock->has_sleepers, true, __ATOMIC_SEQ_CST);
        futex(lock, FUTEX_WAIT_PRIVATE, &(struct timespec){.tv_nsec = LONGEST_SLEEP_NS});
    } while (!try_acquire(lock));
    /* Others may still be asleep. */
    __atomic_store_n(&lock->has_sleepers, true, __ATOMIC_RELAXED);
}

__attribute__((noinline)) void lock_wake(struct lock *lock)
{
    __atomic_store_n(&lock->has_sleepers, false, __ATOMIC_SEQ_CST);
    futex(lock, FUTEX_WAKE_PRIVATE, NULL);
}
