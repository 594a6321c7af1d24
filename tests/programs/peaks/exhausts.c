/* Usage: exhausts HOW. Takes memory until the kernel kills it. Run it only where that memory is limited. */
#include <mleak/mleak.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define NAMED __attribute__((noinline)) static

static void *volatile kept;

NAMED void load_weights(void)
{
    kept = memset(malloc(16 * MIB), 1, 16 * MIB);
}

NAMED void fill_block(void)
{
    kept = memset(malloc(1024 * MIB), 1, 1024 * MIB);
}

NAMED void fill_mapping(void)
{
    kept = mmap(NULL, 1024 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(kept, 1, 1024 * MIB);
}

NAMED void gather_pieces(void)
{
    for (int i = 0; i < 1024; i++)
        kept = memset(malloc(MIB), 1, MIB);
}

int main(int count, char **arguments)
{
    const char *how = arguments[count - 1];
    load_weights();
    if (strcmp(how, "worker") == 0 && fork())
        return wait(NULL) > 0;
    for (int step = 0; step < 20; step++)
        mleak_step();
    if (strcmp(how, "mapping") == 0)
        fill_mapping();
    else if (strcmp(how, "pieces") == 0)
        gather_pieces();
    else
        fill_block();
    return 0;
}
