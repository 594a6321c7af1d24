/* Keeps the locks and the connections sound across fork. */
#ifndef MLEAK_IO_REMOTE_FORKS_H
#define MLEAK_IO_REMOTE_FORKS_H

/* Call before the first request. Later calls do nothing. */
void guard_forks(void);

#endif
