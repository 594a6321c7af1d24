/* Keeps a descriptor in each of 100 steps, of which the last few take no time, and then closes them all. */
#include <fcntl.h>
#include <mleak/mleak.h>
#include <time.h>
#include <unistd.h>

enum { STEPS = 100, QUICK_STEPS = 6 };

int main(void)
{
    int kept[STEPS];
    for (int step = 0; step < STEPS; step++) {
        for (clock_t until = clock() + CLOCKS_PER_SEC / 500; step < STEPS - QUICK_STEPS && clock() < until;)
            continue;
        kept[step] = open("/dev/null", O_RDONLY);
        mleak_step();
    }
    for (int step = 0; step < STEPS; step++)
        close(kept[step]);
    return 0;
}
