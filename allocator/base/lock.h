/* A heap's lock. It takes one atomic instruction where a pthread mutex takes two, which were most of the time
 * of an allocation. The price is that an unlock can miss a thread that is just going to sleep, so sleep is
 * brief. */
#ifndef MLEAK_ALLOCATOR_LOCK_H
#define MLEAK_ALLOCATOR_LOCK_H

#include <stdint.h>

struct lock {
    uint32_t held, has_sleepers;
};

void lock_wait(struct lock *lock);
void lock_wake(struct lock *lock);

static inline void lock_acquire(struct lock *lock)
{
    if (__builtin_expect(__atomic_exchange_n(&lock->held, 1, __ATOMIC_ACQUIRE), 0))
        lock_wait(lock);
}

static inline void lock_release(struct lock *lock)
{
    __atomic_store_n(&lock->held, 0, __ATOMIC_RELEASE);
    if (__builtin_expect(__atomic_load_n(&lock->has_sleepers, __ATOMIC_RELAXED), 0))
        lock_wake(lock);
}

#endif
