/* Usage: uneven_steps HABIT STEPS [STEP:MILLISECONDS...]. Steps take a millisecond, but for a pause after
 * each that is named. It keeps a block in each step, and frees them all at the end. Habits:
 *   early, late, early_then_late, late_then_early   where in the step the block is made
 *   erratic   anywhere, in steps whose lengths differ a thousandfold
 *   cache     it keeps only the latest few
 *   pause     it makes them during the pause instead */
#include "own_clock.h"
#include "support.h"

#include <mleak/mleak.h>
#include <stdbool.h>

enum { BLOCK = 200000, MOST_STEPS = 1000, STEP_US = 1000 };
static void *volatile outputs[MOST_STEPS];
static const char *habit;
static int steps;

static bool has_habit(const char *name)
{
    return strcmp(habit, name) == 0;
}

static void spend(long long microseconds)
{
    user_us += microseconds;
    free(keep(malloc(BLOCK)));
}

static NOINLINE void keep_output(int slot)
{
    free(outputs[slot]);
    outputs[slot] = malloc(BLOCK); /* culprit */
}

static void pause_for(long long milliseconds)
{
    for (int part = 0; part < steps; part++) {
        spend(milliseconds * 1000 / steps);
        if (has_habit("pause"))
            keep_output(part);
    }
}

static long long erratic_us(void)
{
    static unsigned seed;
    seed = seed ? seed : (unsigned)steps;
    return (long long)(STEP_US / 8) << (rand_r(&seed) % 16 ? rand_r(&seed) % 3 : rand_r(&seed) % 11);
}

static void take_step(int step)
{
    bool early = has_habit("early") || has_habit(step < steps / 2 ? "early_then_late" : "late_then_early");
    spend(has_habit("erratic") ? erratic_us() : early ? 0 : STEP_US);
    if (!has_habit("pause"))
        keep_output(has_habit("cache") ? step % (steps / 4) : step);
    spend(has_habit("erratic") ? erratic_us() : early ? STEP_US : 0);
    mleak_step();
}

int main(int argc, char **argv)
{
    habit = argv[1];
    steps = (int)strtol(argv[2], NULL, 10);
    for (int step = 0; step < steps; step++) {
        take_step(step);
        char *rest;
        for (int i = 3; i < argc; i++)
            if (strtol(argv[i], &rest, 10) == step + 1)
                pause_for(strtoll(rest + 1, NULL, 10));
    }
    for (int step = 0; step < steps; step++)
        free(outputs[step]);
    return 0;
}
