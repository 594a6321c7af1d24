/* Stands in for libFuzzer in ordinary builds: feeds a target inputs that are random, and the same each run.
 */
#include "support.h"

enum { RUNS = 6000, LONGEST = 200 };

int main(void)
{
    static const char telling[] = "ab*?[]!-\\//.\x1f\x8b\x08";
    for (int run = 0; run < RUNS; run++) {
        uint8_t input[LONGEST];
        size_t size = pick(run % 2 ? LONGEST : 10);
        for (size_t i = 0; i < size; i++)
            input[i] = i && pick(8) ? (uint8_t)telling[pick(sizeof telling)] : (uint8_t)pick(256);
        LLVMFuzzerTestOneInput(input, size);
    }
    return 0;
}
