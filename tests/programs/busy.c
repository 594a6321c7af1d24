/* For the given number of milliseconds, makes new stacks, holds and frees blocks, opens files and forks. */
#include "support.h"

#include <fcntl.h>
#include <sys/wait.h>

enum { SLOTS = 512, DEPTH = 14 };
static void *volatile slots[SLOTS];

/* Each path through the two calls is a stack of its own. */
NOINLINE static void *descend(unsigned path, int depth)
{
    if (!depth)
        return keep(malloc(1 + path % 5000));
    if (path >> depth & 1)
        return keep(descend(path, depth - 1));
    work_for(0);
    return keep(keep(descend(path, depth - 1)));
}

int main(int argc, char **argv)
{
    clock_t end = strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000);
    CHECK(write(STDOUT_FILENO, "started\n", 8) == 8);
    for (unsigned i = 0; clock() < end; i++) {
        free(slots[i % SLOTS]);
        slots[i % SLOTS] = descend(i * 2654435761u, DEPTH);
        if (i % 50 == 0)
            CHECK(!close(open("/dev/null", O_RDONLY)));
        if (i % 500 == 499 && has_argument(argc, argv, "fork")) {
            int status;
            pid_t child = fork();
            if (!child)
                _exit(!descend(i, DEPTH));
            CHECK(waitpid(child, &status, 0) == child && status == 0);
        }
    }
    say_ok();
}
