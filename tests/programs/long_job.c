/* Usage: long_job SECONDS|STEPS s|steps [leak]. Blocks from 256 stacks come and go, and so do files and
 * mappings. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { SLOTS = 4096, LEVELS = 8, PER_STEP = 1000 };

static void *slots[SLOTS];
static void *volatile kept;

__attribute__((noinline)) static void *allocate(unsigned path, int level, size_t size)
{
    void *volatile block;
    if (!level)
        block = malloc(size);
    else if (path & 1)
        block = allocate(path / 2, level - 1, size);
    else
        block = allocate(path / 2, level - 1, size + 1), kept = block;
    return block;
}

static void step(unsigned *seed)
{
    for (int i = 0; i < PER_STEP; i++) {
        void **slot = &slots[rand_r(seed) % SLOTS];
        free(*slot);
        *slot = allocate((unsigned)rand_r(seed), LEVELS, 16 + (size_t)rand_r(seed) % 2000);
    }
    close(open("/dev/null", O_RDONLY));
    munmap(mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 8192);
}

static long seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

int main(int count, char **arguments)
{
    static void *leaked[256];
    long length = strtol(arguments[1], NULL, 10), start = seconds(), leaks = 0;
    unsigned seed = 1;
    for (long steps = 0, done = 0; done < length; steps++) {
        step(&seed);
        for (; count > 3 && leaks < done * 256 / length; leaks++)
            kept = leaked[leaks] = malloc(128 << 10); /* culprit */
        done = strcmp(arguments[2], "s") == 0 ? seconds() - start : steps;
    }
    return leaked[0] && count <= 3;
}
