/* A worker beside a large parent holds some blocks. Prints how many bytes the worker read before it ended.
 * Usage: forked_worker [lose] [forks]
 *   lose: it frees the structures that point to them.  forks: it leaves a child that shares its pages. */
#include "support.h"

#include <sys/wait.h>

enum { PARENTS_BLOCKS = 200000, WORKERS_BLOCKS = 20 };

struct sample {
    long label, weight;
    void *pixels;
    char rest[2000];
};

static void *volatile inherited[PARENTS_BLOCKS];
static struct sample *volatile first, *volatile samples[WORKERS_BLOCKS];

/* In one go, and so not as growth. */
static NOINLINE void work(int loses)
{
    first =
        malloc(sizeof *first); /* the search tells freed memory from live only beyond a block that it knows */
    for (int i = 0; i < WORKERS_BLOCKS; i++) {
        samples[i] = malloc(sizeof *samples[i]);
        samples[i]->pixels = malloc(200000); /* culprit */
    }
    work_for(100000);
    for (int i = 0; loses && i < WORKERS_BLOCKS; i++) {
        free(keep(samples[i]));
        samples[i] = NULL;
    }
}

int main(int argc, char **argv)
{
    for (int i = 0; i < PARENTS_BLOCKS; i++)
        inherited[i] = memset(malloc(1000), 1, 1000);
    int gate[2];
    CHECK(!pipe(gate));
    pid_t worker = fork();
    if (!worker) {
        work(has_argument(argc, argv, "lose"));
        if (has_argument(argc, argv, "forks") && !fork())
            CHECK(!close(gate[1]) && !read(gate[0], gate, 1));
        _exit(0);
    }
    char path[64], line[64];
    snprintf(path, sizeof path, "/proc/%d/io", worker);
    FILE *counters = fopen(path, "r");
    CHECK(counters && !waitid(P_PID, worker, &(siginfo_t){0}, WEXITED | WNOWAIT));
    CHECK(fgets(line, sizeof line, counters) && !fclose(counters));
    printf("%s", line + strlen("rchar: "));
}
