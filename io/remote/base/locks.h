/*
 * Two locks, taken in this order, and both taken by fork so that a child finds everything at rest.
 *
 * The library lock is shared by the threads that are inside libcurl or OpenSSL, whose own locks a child would
 * otherwise inherit held. Nobody holds it while waiting for the network.
 * The state lock covers the connection pool, the budget, and the cached accounts and regions.
 */
#ifndef MLEAK_IO_REMOTE_LOCKS_H
#define MLEAK_IO_REMOTE_LOCKS_H

void libraries_enter(void); /* may nest */
void libraries_leave(void);
unsigned libraries_pause(void); /* lets go for a wait, however deeply it was entered */
void libraries_resume(unsigned entered);

/* Waits until no thread is inside, and keeps them all out. */
void libraries_lock_for_fork(void);
void libraries_unlock_in_parent(void);
void libraries_unlock_in_child(void);

void state_lock(void);
void state_unlock(void);

#endif
