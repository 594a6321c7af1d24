#include "shim/clock/epochs.h"

#include "shim/base/thread.h"
#include "shim/capture/writer.h"
#include "shim/gauges/gauges.h"

enum { STEPS_TO_OUTWEIGH_STARTUP = 16, STEPS_PER_LONG_STEP = 3, HALVINGS = 7 };

/* All in ticks. */
static struct epochs {
    double now, at_last_step;
    double work_since_step;
    double least_step;
    double of_steps; /* what the steps have taken, but for the excess of long ones */
} epochs;

void epochs_start(void)
{
    epochs = (struct epochs){0};
    capture->sample_count = 1;
}

uint64_t epochs_current(void)
{
    return capture->now.tick >> capture->epoch_shift << capture->epoch_shift;
}

/* Keeps the first sample of each epoch. Sites thin their own histories when they next need room. */
static void lengthen_epochs(void)
{
    unsigned shift = ++capture->epoch_shift;
    uint32_t kept = 1;
    for (uint32_t i = 1; i < capture->sample_count; i++)
        if (capture->samples[i].tick >> shift != capture->samples[kept - 1].tick >> shift)
            capture->samples[kept++] = capture->samples[i];
    capture->sample_count = kept;
}

static void move_to(double position)
{
    epochs.now = MAX(epochs.now, position);
    uint64_t tick = (uint64_t)epochs.now;
    while (tick >> capture->epoch_shift >= MLEAK_EPOCHS)
        lengthen_epochs();
    capture->now.tick = tick;
    if (capture->samples[capture->sample_count - 1].tick >= epochs_current())
        return;
    capture->samples[capture->sample_count] = capture->now;
    __atomic_store_n(&capture->sample_count, capture->sample_count + 1, __ATOMIC_RELEASE);
    gauges_request();
}

static double long_step(void)
{
    return epochs.of_steps / STEPS_PER_LONG_STEP;
}

/* A checkpoint or an evaluation must not squeeze the steps into one epoch, so each doubling of a long step
 * gets the same number of ticks. That stops at last, as the marks may have ended and the job gone on. */
static double ticks_for(double work)
{
    if (capture->now.steps < MLEAK_FEWEST_STEPS)
        return work;
    double ticks = 0, part = long_step();
    for (int halving = 0; halving < HALVINGS && work > part; halving++) {
        ticks += part;
        work = (work - part) / 2;
    }
    return ticks + work;
}

void epochs_add_work(uint64_t ns)
{
    epochs.work_since_step += (double)ns / TICK_NS;
    move_to(epochs.at_last_step + ticks_for(epochs.work_since_step));
}

void epochs_add_step(void)
{
    /* Nor must an hour of loading squeeze them, or of compiling in one of the first. */
    if (++capture->now.steps <= MLEAK_FEWEST_STEPS)
        epochs.least_step = MAX(epochs.now / STEPS_TO_OUTWEIGH_STARTUP, 1);
    double end = MAX(epochs.now, epochs.at_last_step + epochs.least_step);
    /* A step that fills an epoch shares none with what follows, which may be the teardown. */
    double epoch = (double)((uint64_t)1 << capture->epoch_shift);
    move_to(end - epochs.at_last_step >= epoch ? MAX(end, (double)epochs_current() + epoch) : end);
    epochs.of_steps += MAX(MIN(epochs.work_since_step, long_step()), epochs.least_step);
    epochs.at_last_step = epochs.now;
    epochs.work_since_step = 0;
}
