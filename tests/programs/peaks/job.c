/* Usage: job WORD... Holds weights, takes marked steps, and halfway does what the words say. */
#include "own_clock.h"

#include <mleak/mleak.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define MIB ((size_t)1 << 20)
#define NAMED __attribute__((noinline)) static

enum { STEPS = 40, STEP_US = 20000, WORKERS = 3, PIECES = 2048 };

static char **words;
static void *volatile kept, *volatile weights;

static bool asked(const char *word)
{
    for (char **each = words; *each; each++)
        if (strcmp(*each, word) == 0)
            return true;
    return false;
}

static void *filled(void *block, size_t size)
{
    kept = memset(block, 1, size);
    return kept;
}

NAMED void load_weights(void)
{
    weights = filled(malloc(60 * MIB), 60 * MIB);
}

NAMED void evaluate(void)
{
    free(filled(malloc(120 * MIB), 120 * MIB));
}

static void *map(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

NAMED void evaluate_in_mapping(void)
{
    void *table = mmap(NULL, 1024 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(filled(table, 120 * MIB), 1024 * MIB);
}

/* The last piece pins the top of the heap, so malloc keeps all their pages. */
NAMED void evaluate_in_pieces(void)
{
    static void *pieces[PIECES];
    for (int i = 0; i < PIECES; i++)
        pieces[i] = filled(malloc(60 << 10), 60 << 10);
    for (int i = 0; i < PIECES - 1; i++)
        free(pieces[i]);
}

NAMED void evaluate_past_libc(void)
{
    void *table = (void *)syscall(SYS_mmap, NULL, 120 * MIB, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    syscall(SYS_munmap, filled(table, 120 * MIB), 120 * MIB);
}

NAMED void *reserve(void)
{
    return kept = malloc(1024 * MIB);
}

NAMED void die_filling(void)
{
    filled(asked("mapped") ? map(1024 * MIB) : malloc(1024 * MIB), 120 * MIB);
    raise(SIGKILL);
}

NAMED void leak(void)
{
    filled(malloc(5 * MIB), 5 * MIB);
}

static void halfway(void)
{
    void *untouched = asked("untouched") ? reserve() : NULL;
    if (asked("heap"))
        evaluate();
    free(untouched);
    if (asked("mapping"))
        evaluate_in_mapping();
    if (asked("unseen"))
        evaluate_past_libc();
    if (asked("killed"))
        die_filling();
}

static void work(void)
{
    if (asked("untouched_before"))
        free(reserve());
    for (int step = 0; step < STEPS; step++) {
        if (step == STEPS / 2)
            halfway();
        if (step == 8 && asked("pieces"))
            evaluate_in_pieces();
        if (step == STEPS - 4 && asked("pieces"))
            filled(map(2 * MIB), 2 * MIB);
        if (asked("each_step") || (step == STEPS - 1 && asked("late_heap")))
            evaluate();
        if (asked("leak"))
            leak();
        user_us += STEP_US;
        mleak_step();
    }
}

int main(int count, char **arguments)
{
    words = arguments + (count > 0);
    load_weights();
    for (int i = 0; asked("workers") && i < WORKERS; i++) {
        if (fork() == 0) {
            work();
            return 0;
        }
        wait(NULL);
    }
    if (!asked("workers"))
        work();
    return 0;
}
