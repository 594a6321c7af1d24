/* Prints the CPU nanoseconds of allocating and freeing one cached block: alone, and among 1,024 live ones of
 * mixed sizes. Usage: allocator_speed gpu | host | malloc | PEER_LIBRARY */
#include <dlfcn.h>
#include <mleak/alloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LIVE = 1024, PAIRS = 1 << 16, ROUNDS = 6 };

static mleak_heap *heap;
static void *(*volatile allocate)(size_t, void *);
static void (*volatile release)(void *);

static void *from_heap(size_t size, void *stream)
{
    void *block;
    mleak_alloc_allocate(heap, size, stream, &block);
    return block;
}

static void to_heap(void *block)
{
    mleak_alloc_free(heap, block);
}

static void *from_malloc(size_t size, void *stream)
{
    (void)stream;
    return malloc(size);
}

static void *must(void *result, const char *problem)
{
    if (!result) {
        fprintf(stderr, "allocator_speed: %s\n", problem);
        exit(1);
    }
    return result;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double alone(void)
{
    double start = now();
    for (int i = 0; i < PAIRS; i++)
        release(must(allocate(256 << 10, NULL), "out of memory"));
    return (now() - start) / PAIRS;
}

/* 512 bytes to 6 MiB, freed in random order. Every round is the same. */
static double mixed(void)
{
    static void *live[LIVE];
    uint64_t random = 1;
    double start = now();
    for (int i = 0; i < PAIRS; i++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        void **slot = &live[i < LIVE ? (size_t)i : random >> 54];
        if (i >= LIVE)
            release(*slot);
        *slot = must(allocate((1 + (random >> 40) % 3) * 512 << (random >> 20) % 13, NULL), "out of memory");
    }
    for (int i = 0; i < LIVE; i++)
        release(live[i]);
    return (now() - start) / PAIRS;
}

static double best_of(double (*measure)(void))
{
    double best = measure();
    for (int round = 1; round < ROUNDS; round++) {
        double time = measure();
        best = time < best ? time : best;
    }
    return best;
}

static void *idle(void *nothing)
{
    pause();
    return nothing;
}

static void choose(const char *subject)
{
    if (strcmp(subject, "malloc") == 0) {
        allocate = from_malloc, release = free;
    } else if (strcmp(subject, "gpu") == 0 || strcmp(subject, "host") == 0) {
        mleak_alloc_create(subject[0] == 'g' ? 0 : MLEAK_ALLOC_HOST, 0, &heap);
        must(heap, mleak_alloc_error());
        allocate = from_heap, release = to_heap;
    } else {
        void *peer = dlopen(subject, RTLD_LAZY);
        must(peer, dlerror());
        ((void (*)(void))must(dlsym(peer, "peer_start"), "not a peer"))();
        allocate = must(dlsym(peer, "peer_allocate"), "not a peer");
        release = must(dlsym(peer, "peer_free"), "not a peer");
    }
}

int main(int count, char **arguments)
{
    /* Until there is a second thread, glibc's locks skip their atomic instructions. */
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    choose(must(count == 2 ? arguments[1] : NULL, "name one subject"));
    double first = best_of(alone);
    printf("%.1f %.1f\n", first, best_of(mixed));
    return 0;
}
