/* Makes temporaries for some seconds of processor time, and then loses one in each step.
 * Usage: late_loss SECONDS STEPS_THAT_LOSE */
#include "support.h"

#include <mleak/mleak.h>
#include <stdbool.h>

enum { SIZE = 2048, TEMPORARIES = 200, CLOCKED_STEPS = 100 };

static void step(bool loses)
{
    for (int i = 0; i < TEMPORARIES; i++) {
        char *volatile block = malloc(SIZE); /* allocates */
        memset(block, 1, SIZE);
        if (!loses || i)
            free(block);
    }
    mleak_step();
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    long steps = 0;
    while (steps % CLOCKED_STEPS || clock() < strtol(argv[1], NULL, 10) * CLOCKS_PER_SEC)
        step(false), steps++;
    long every = strtol(argv[2], NULL, 10);
    for (long late = 0; late < steps / 2; late++)
        step(every && late % every == 0);
}
