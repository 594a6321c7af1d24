#ifndef MLEAK_BASE_LOCK_H
#define MLEAK_BASE_LOCK_H

#include <stdbool.h>
#include <stdint.h>

/* A mutex that gives up rather than hang the program. All zeros is unlocked. */
struct lock {
    uint32_t state;
    uint32_t releases;
};

/* Returns false if the holder has shown no sign of life for ten seconds: it jumped out of a signal handler,
 * say.
 */
bool lock_acquire(struct lock *lock);
void lock_release(struct lock *lock);

/* For a holder that is slow but not stuck. */
void lock_heartbeat(void);

#endif
