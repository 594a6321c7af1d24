/* Takes 40 steps that each keep 256 KiB, or nothing if it is given an argument. It then prints a line, and
 * does the same again for each line of its input. */
#include <mleak/mleak.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK = 256 << 10, STEPS = 40, MOST_ROUNDS = 8, PAUSE_US = 5000 };

static void *volatile kept[MOST_ROUNDS][STEPS], *volatile model;

int main(int count, char **arguments)
{
    (void)arguments;
    model = malloc(2 << 20); /* the limit of memory is not read for a process that is brief and small */
    for (int round = 0; round < MOST_ROUNDS; round++) {
        for (int i = 0; i < STEPS; i++) {
            kept[round][i] = malloc(BLOCK); /* culprit */
            memset(kept[round][i], 1, BLOCK);
            if (count > 1)
                free(kept[round][i]);
            mleak_step();
            usleep(PAUSE_US); /* readings of memory go by the clock */
        }
        puts("waiting");
        fflush(stdout);
        if (getchar() == EOF)
            break;
    }
    return 0;
}
