#include "shim/base/lock.h"

#include "shim/base/thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { FREE, HELD, CONTENDED };
enum { SPINS = 2000, TIMEOUT_SECONDS = 10 };
enum { COLLISION = 8, CROWDED = 4 * COLLISION, NAP_NS = 200000 };

static uint32_t heartbeats;

void lock_heartbeat(void)
{
    __atomic_fetch_add(&heartbeats, 1, __ATOMIC_RELAXED);
}

static uint32_t signs_of_life(const struct lock *lock)
{
    return __atomic_load_n(&lock->releases, __ATOMIC_RELAXED) +
           __atomic_load_n(&heartbeats, __ATOMIC_RELAXED);
}

static bool try_acquire(struct lock *lock)
{
    uint32_t expected = FREE;
    return __atomic_compare_exchange_n(&lock->state, &expected, HELD, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

/* Threads that take the lock in turn pass all that it guards between their cores each time. They finish
 * sooner if one stays away for a while. */
static void give_way_if_crowded(void)
{
    this_thread.crowding += COLLISION;
    if (this_thread.crowding < CROWDED)
        return;
    this_thread.crowding = 0;
    uint32_t never_woken = 0;
    syscall(SYS_futex, &never_woken, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){.tv_nsec = NAP_NS});
}

SLOW_PATH static bool wait_for(struct lock *lock)
{
    give_way_if_crowded();
    for (int spin = 0; spin < SPINS; spin++)
        if (__atomic_load_n(&lock->state, __ATOMIC_RELAXED) == FREE && try_acquire(lock))
            return true;
    /* Timeouts are counted and the clock is not read, so that a job that was suspended is not taken for
     * stuck. */
    int timeouts = 0;
    while (__atomic_exchange_n(&lock->state, CONTENDED, __ATOMIC_ACQUIRE) != FREE) {
        uint32_t before = signs_of_life(lock);
        struct timespec second = {.tv_sec = 1};
        bool timed_out = syscall(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, CONTENDED, &second) != 0 &&
                         errno == ETIMEDOUT;
        timeouts = before == signs_of_life(lock) ? timeouts + timed_out : 0;
        if (timeouts == TIMEOUT_SECONDS)
            return false;
    }
    return true;
}

bool lock_acquire(struct lock *lock)
{
    this_thread.crowding -= this_thread.crowding > 0;
    return try_acquire(lock) || wait_for(lock);
}

void lock_release(struct lock *lock)
{
    __atomic_store_n(&lock->releases, lock->releases + 1, __ATOMIC_RELAXED);
    if (__atomic_exchange_n(&lock->state, FREE, __ATOMIC_RELEASE) == CONTENDED)
        syscall(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
