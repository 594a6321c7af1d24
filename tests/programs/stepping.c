/* Loads for most of its run, and then leaks 256 KiB in each of 40 marked steps, before a long epilogue. */
#include "support.h"

#include <mleak/mleak.h>

enum { SHARDS = 300, STEPS = 40 };
static void *volatile shards[SHARDS], *volatile outputs[STEPS];

int main(int argc, char **argv)
{
    for (int i = 0; i < SHARDS; i++) {
        shards[i] = malloc(200000);
        work_for(1000);
    }
    for (int step = 0; step < STEPS; step++) {
        outputs[step] = malloc(has_argument(argc, argv, "fixed") ? 1 : 256 << 10); /* culprit */
        work_for(100);
        mleak_step();
    }
    work_for(has_argument(argc, argv, "fixed") ? 0 : 100000);
    say_ok();
}
