/* A buffer doubles whenever it is full, and last did so little more than halfway through the run. Its twin
 * stops filling it then.
 *
 * Needs: cc
 * Expect: leak heap
 * Usage: doubling_buffer [fixed]
 */
#include "support.h"

enum { STEPS = 900, RECORD = 32 << 10 };
static char *volatile records;

int main(int argc, char **argv)
{
    size_t capacity = 0, filled = has_argument(argc, argv, "fixed") ? 520 : STEPS;
    for (size_t step = 0; step < STEPS; step++) {
        if (step == capacity) {
            capacity = capacity ? 2 * capacity : 1;
            records = realloc(records, capacity * RECORD); /* culprit */
        }
        if (step < filled)
            memset(records + step * RECORD, 1, RECORD);
        work_for(400);
    }
}
