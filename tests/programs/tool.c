/* Usage: tool [MILLISECONDS [MEBIBYTES [COMMAND...]]]. Works that long in that much memory, then runs the
 * command. */
#include "support.h"

#include <sys/wait.h>

int main(int argc, char **argv)
{
    size_t size = argc > 2 ? strtoul(argv[2], NULL, 10) << 20 : 0;
    char *block = keep(malloc(size + 1));
    keep(memset(block, 1, size));
    work_for(argc > 1 ? strtol(argv[1], NULL, 10) * 1000 : 0);
    free(block);
    if (argc > 3 && !fork())
        _exit(execvp(argv[3], argv + 3));
    wait(NULL);
}
