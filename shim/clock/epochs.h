/* Divides history's epochs among the program's work and its steps. Callers hold the tracker's lock. */
#ifndef MLEAK_CLOCK_EPOCHS_H
#define MLEAK_CLOCK_EPOCHS_H

#include <stdint.h>

enum { TICK_NS = 8192 }; /* so that even a loop that lasts a millisecond spans many epochs */

void epochs_start(void);
void epochs_add_work(uint64_t ns);
void epochs_add_step(void);

/* The tick at which the current epoch began. */
uint64_t epochs_current(void);

#endif
