/* Leaks evenly, on a clock that counts processor time in ticks, as gVisor's does. In the middle of its run it
 * calls malloc many times in each tick, and otherwise once. */
#include "own_clock.h"

#include <stdlib.h>

enum { TICKS = 60, TICK_US = 10000, BUSY_CALLS = 100 };

int main(void)
{
    static void *volatile kept[TICKS], *volatile temporary;
    processor_tick_us = TICK_US;
    for (int tick = 0; tick < TICKS; tick++) {
        kept[tick] = malloc(1 << 20); /* culprit */
        int calls = tick > TICKS / 6 && tick < TICKS * 5 / 6 ? BUSY_CALLS : 1;
        for (int call = 0; call < calls; call++) {
            user_us += TICK_US / calls;
            free(temporary = malloc(1 << 20));
        }
    }
    return !kept[0];
}
