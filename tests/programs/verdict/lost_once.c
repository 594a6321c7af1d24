/* A short C program drops one small block. Its twin keeps it in a global, which is fine.
 * Needs: cc
 * Expect: leak heap
 * Usage: lost_once [fixed]
 */
#include <stdio.h>
#include <stdlib.h>

static char *volatile config;

__attribute__((noinline)) static void load_config(int keep)
{
    config = malloc(100); /* culprit */
    if (!keep)
        config = NULL;
}

int main(int argc, char **argv)
{
    load_config(argc > 1);
    printf("%s done\n", argv[0]);
    return 0;
}
