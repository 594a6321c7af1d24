/* Divides history's epochs among the program's work and its steps, and adds a sample to the capture as each
 * begins. Callers hold the tracker's lock. */
#ifndef MLEAK_CLOCK_EPOCHS_H
#define MLEAK_CLOCK_EPOCHS_H

#include "shim/writer/writer.h"

enum { TICK_NS = 8192 }; /* so that even a loop that lasts a millisecond spans many epochs */

struct epochs {
    uint64_t begun; /* how many so far, however they have been merged since */
    /* The rest is in ticks. */
    double now, at_last_step;
    double work_since_step;
    double before_steps;
    double of_steps; /* what the steps have taken, but for the excess of long ones */
};

void epochs_start(struct epochs *epochs);
void epochs_add_work(struct epochs *epochs, uint64_t ns);
void epochs_add_step(struct epochs *epochs);

/* For a backward pass or a request, and its number among its kind. Marks override these. */
void epochs_add_found_step(struct epochs *epochs, uint64_t number);

/* The tick at which the current epoch began. */
static inline uint64_t epochs_current(void)
{
    return capture->now.tick >> capture->epoch_shift << capture->epoch_shift;
}

#endif
