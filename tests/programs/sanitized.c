/* For building with a sanitizer. On request it leaks, or reads past a block. */
#include "support.h"

#ifdef OWN_OPTIONS
const char *own_options(void) __asm__("__asan_default_options");
const char *own_options(void)
{
    return "detect_leaks=0";
}
#endif

int main(int argc, char **argv)
{
    static char *volatile kept[300];
    for (int i = 0; i < 300 && has_argument(argc, argv, "leak"); i++) {
        kept[i] = malloc(100000); /* culprit */
        work_for(1000);
    }
    if (has_argument(argc, argv, "overflow"))
        return (kept[0] = calloc(8, 1))[argc + 6];
    say_ok();
}
