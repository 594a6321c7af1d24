/* Calls that failed, and what held the memory when an allocation did. Callers hold the tracker's lock. */
#ifndef MLEAK_TABLES_FAILURES_H
#define MLEAK_TABLES_FAILURES_H

#include "shim/capture/format.h"

/* Each is recorded with the calling thread's stack. */
void failures_note_call(const char *call, unsigned result);
void failures_note_shortage(const struct mleak_pool *pool, uint64_t requested);

/* Frameworks empty their caches or ask for less after a refusal, and go on. */
void failures_note_success(const struct mleak_pool *pool, uint64_t size);

/* After fork. */
void failures_forget(void);

#endif
