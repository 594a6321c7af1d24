/*
 * Stresses the tool cannot write its output: RLIMIT_FSIZE drops to 0 (a stand-in for a full disk
 * that needs no mount; a write also raises SIGXFSZ). The program must still exit 0, report or no
 * report.
 * Planted: none required
 */
#include "support.h"

#include <sys/resource.h>

NOINLINE void leak_without_space(void)
{
    LEAK_BLOCKS(10);
}
int main(void)
{
    struct rlimit none = {0, 0};
    say_ok(); /* first, since stdout may be a file */
    CHECK(!setrlimit(RLIMIT_FSIZE, &none));
    for (int i = 0; i < 20000; i++)
        free(keep(malloc(1 + i % 999)));
    leak_without_space();
}
