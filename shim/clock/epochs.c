#include "shim/clock/epochs.h"

#include "shim/base/thread.h"

#include <assert.h>

enum { STEPS_TO_OUTWEIGH_STARTUP = 16, STEPS_PER_LONG_STEP = 3, HALVINGS = 7 };

void epochs_start(struct epochs *epochs)
{
    *epochs = (struct epochs){.begun = 1};
    capture->samples[0] = capture->now;
    capture->sample_count = 1;
}

/* Keeps the first sample of each epoch. Sites thin their own histories when they next need room. */
static void lengthen_epochs(void)
{
    unsigned shift = ++capture->epoch_shift;
    uint32_t kept = 1;
    for (uint32_t i = 1; i < capture->sample_count; i++) {
        struct mleak_sample *sample = &capture->samples[i], *first = &capture->samples[kept - 1];
        if (sample->tick >> shift != first->tick >> shift) {
            capture->samples[kept++] = *sample;
        } else {
            first->most_on_host = MAX(first->most_on_host, sample->most_on_host);
            first->most_recorded = MAX(first->most_recorded, sample->most_recorded);
            first->most_on_gpu = MAX(first->most_on_gpu, sample->most_on_gpu);
        }
    }
    capture->sample_count = kept;
}

static void move_to(struct epochs *epochs, double position)
{
    epochs->now = MAX(epochs->now, position);
    uint64_t tick = (uint64_t)epochs->now;
    while (tick >> capture->epoch_shift >= MLEAK_EPOCHS)
        lengthen_epochs();
    capture->now.tick = tick;
    if (capture->samples[capture->sample_count - 1].tick >= epochs_current())
        return;
    assert(capture->sample_count < MLEAK_EPOCHS);
    capture->samples[capture->sample_count] = capture->now;
    __atomic_store_n(&capture->sample_count, capture->sample_count + 1, __ATOMIC_RELEASE);
    epochs->begun++;
}

static double long_step(const struct epochs *epochs)
{
    return epochs->of_steps / STEPS_PER_LONG_STEP;
}

/* What follows steps that were not marked may matter more than they do. It gets ticks by the square root of
 * its length, once that exceeds all that went before. */
static double ticks_after_found_step(const struct epochs *epochs, double work)
{
    double ticks = 0, part = epochs->at_last_step;
    for (; part && work > part; part *= 2) {
        ticks += part;
        work = (work - part) / 2;
    }
    return ticks + work;
}

/* A checkpoint or an evaluation must not squeeze the steps into one epoch, so each doubling of a long step
 * gets the same number of ticks. That stops at last, as the marks may have ended and the job gone on. */
static double ticks_for(const struct epochs *epochs, double work)
{
    if (capture->now.steps < MLEAK_FEWEST_STEPS)
        return capture->now.backward_passes || capture->now.requests ? ticks_after_found_step(epochs, work)
                                                                     : work;
    double ticks = 0, part = long_step(epochs);
    for (int halving = 0; halving < HALVINGS && work > part; halving++) {
        ticks += part;
        work = (work - part) / 2;
    }
    return ticks + work;
}

void epochs_add_work(struct epochs *epochs, uint64_t ns)
{
    epochs->work_since_step += (double)ns / TICK_NS;
    move_to(epochs, epochs->at_last_step + ticks_for(epochs, epochs->work_since_step));
}

/* An hour of loading or compiling must not squeeze the steps, nor a burst of them all that went before. So
 * each has a least share of that, which halves whenever their number has grown fourfold. */
static double least_step(const struct epochs *epochs, uint64_t number)
{
    unsigned quadruplings = (unsigned)(63 - __builtin_clzll(number)) / 2;
    return MAX(epochs->before_steps / STEPS_TO_OUTWEIGH_STARTUP / (double)((uint64_t)1 << quadruplings), 1);
}

void epochs_add_step(struct epochs *epochs)
{
    if (++capture->now.steps <= MLEAK_FEWEST_STEPS)
        epochs->before_steps = epochs->now;
    double least = least_step(epochs, MAX(capture->now.steps / MLEAK_FEWEST_STEPS, 1));
    double end = MAX(epochs->now, epochs->at_last_step + least);
    /* A step that fills an epoch shares none with what follows, which may be the teardown. */
    double epoch = (double)((uint64_t)1 << capture->epoch_shift);
    move_to(epochs, end - epochs->at_last_step >= epoch ? MAX(end, (double)epochs_current() + epoch) : end);
    epochs->of_steps += MAX(MIN(epochs->work_since_step, long_step(epochs)), least);
    epochs->at_last_step = epochs->now;
    epochs->work_since_step = 0;
}

void epochs_add_found_step(struct epochs *epochs, uint64_t number)
{
    if (capture->now.steps >= MLEAK_FEWEST_STEPS)
        return;
    if (number == 1)
        epochs->before_steps = epochs->now;
    move_to(epochs, epochs->at_last_step + least_step(epochs, number) / 2);
    epochs->at_last_step = epochs->now;
    epochs->work_since_step = 0;
}
