/* Allocates blocks of all kinds, lists them as tests/heap/child.h says, and waits. */
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { THREADS = 3, MIB = 1 << 20, CHURN = 30000, MOST_TO_FREE = 2 * CHURN };

static pthread_barrier_t barrier;
static char output_buffer[BUFSIZ];

static void tell(const char *name, const void *address, size_t size)
{
    printf("%s %zx %zx\n", name, (size_t)address, size);
}

static char *keep(const char *name, void *block)
{
    if (!block)
        abort();
    tell(name, block, malloc_usable_size(block));
    return block;
}

static void keep_all_sizes(void)
{
    for (size_t size = 1; size < 3 * MIB; size += 1 + size / 8)
        memset(keep("used", malloc(size)), 0x5a, size < 4096 ? size : 4096);
    for (size_t alignment = 32; alignment <= 2 * MIB; alignment *= 4) {
        keep("used", memalign(alignment, 100));
        keep("used", memalign(alignment, 300000));
    }
    keep("used", realloc(memalign(256, 200000), 900000));
}

/* More than one of glibc's heaps of 64 MiB holds. */
static void fill_a_heap(void)
{
    for (int i = 0; i < 700; i++)
        keep("used", malloc(100000));
}

static size_t allocate_to_free(void **blocks)
{
    size_t count = 0;
    /* Enough of each size to fill a thread's cache, and go on to the fastbins. */
    for (size_t size = 16; size < 20000; size += size / 2)
        for (int i = 0; i < 12; i++) {
            tell("freed", blocks[count++] = malloc(size), size);
            keep("used", malloc(size));
        }
    for (int i = 0; i < CHURN / THREADS; i++) {
        tell("freed", blocks[count++] = malloc(200), 200);
        keep("beside", malloc(200));
    }
    tell("freed_large", blocks[count++] = malloc(MIB), MIB);
    return count;
}

/* Nothing is freed until all have allocated, so that no address is used again. */
static void work(void)
{
    void *blocks[MOST_TO_FREE];
    keep_all_sizes();
    size_t count = allocate_to_free(blocks);
    pthread_barrier_wait(&barrier);
    while (count)
        free(blocks[--count]);
    pthread_barrier_wait(&barrier);
}

static void *work_in_thread(void *is_first)
{
    if (is_first)
        fill_a_heap();
    work();
    pause();
    return NULL;
}

/* Each lies just below the last, and the kernel joins their regions. */
static void mix_with_other_mappings(void)
{
    size_t odd_size = 3 * MIB + 5 * (size_t)getpagesize(), huge_size = (size_t)16 << 30;
    keep("hidden", malloc(40 * MIB));
    tell("foreign", mmap(NULL, odd_size * 13, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
         odd_size);
    char *untouched = keep("untouched", malloc(200 * MIB));
    /* As NumPy does with an array. It splits the region. */
    madvise(untouched + 65536 - (uintptr_t)untouched % 65536, 8 * MIB, MADV_DONTDUMP);
    void *reserved =
        mmap(NULL, huge_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved != MAP_FAILED)
        tell("reserved", reserved, huge_size);
}

/* glibc then goes on after a gap or, if the break cannot move at all, in mappings. */
static void disturb_the_break(const char *how)
{
    if (strcmp(how, "gap") == 0)
        memset(sbrk(8192), 0xff, 8192);
    else if (mmap(sbrk(0), 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
        abort();
}

int main(int argc, char **argv)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* so that tests can count the pages that are read */
    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    Dl_info library;
    void *code = dlsym(RTLD_NEXT, "malloc");
    if (dladdr(code, &library))
        tell(strstr(library.dli_fname, "/libc.so") || strstr(library.dli_fname, "/libc-") ? "libc"
                                                                                          : "preloaded",
             code, 0);
    keep("early", malloc(100));
    if (argc > 1)
        disturb_the_break(argv[1]);
    mix_with_other_mappings();
    pthread_barrier_init(&barrier, NULL, THREADS);
    pthread_t thread;
    for (int i = 1; i < THREADS; i++)
        pthread_create(&thread, NULL, work_in_thread, i == 1 ? &thread : NULL);
    work();
    tell("ready", NULL, 0);
    fflush(stdout);
    char byte;
    _exit(read(0, &byte, 1) != 0);
}
