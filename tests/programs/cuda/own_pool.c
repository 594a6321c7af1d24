/* Usage: own_pool SOURCE SCENARIO. A pool of 256 KiB blocks in 4 MiB segments, which annotates them. */
#include "common.h"

#include <mleak/mleak.h>
#include <sys/mman.h>

enum { BLOCK = 256 << 10, SEGMENT = 4 << 20, HEADER = 64, STEPS = 100 };

static const char *source;
static mleak_pool_id pool;
static char *free_blocks[1024], *segments[256];
static size_t free_count, segment_count;

static char *new_segment(void)
{
    CUdeviceptr address;
    if (is(source, "mmap"))
        return mmap(NULL, SEGMENT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (is(source, "malloc")) {
        char *segment = segments[segment_count++] = malloc(SEGMENT + HEADER);
        mleak_pool_segment(pool, segment, SEGMENT + HEADER);
        return segment + HEADER;
    }
    if (cuMemAlloc_v2(&address, SEGMENT) != DRIVER_SUCCESS)
        return NULL;
    if (is(source, "nested"))
        mleak_pool_allocated(mleak_pool("outer", MLEAK_POOL_GPU, 0), (void *)address, SEGMENT);
    return (char *)address;
}

static void *allocate(void)
{
    char *segment = free_count ? NULL : new_segment();
    for (size_t at = SEGMENT; segment && at; at -= BLOCK)
        free_blocks[free_count++] = segment + at - BLOCK;
    if (!free_count) {
        mleak_pool_failed(pool, BLOCK);
        return NULL;
    }
    mleak_pool_allocated(pool, free_blocks[--free_count], BLOCK);
    return free_blocks[free_count];
}

static void release(void *block)
{
    mleak_pool_freed(pool, block);
    free_blocks[free_count++] = block;
}

static void step(const char *scenario)
{
    void *scratch = allocate();
    void *kept = allocate(); /* culprit */
    if (!kept)
        exit(3);
    release(scratch);
    if (is(scenario, "fixed") || is(scenario, "swelling"))
        release(kept);
    if (is(scenario, "swelling"))
        free_count = 0; /* as if nothing that it has cached ever fitted */
    if (is(scenario, "arena"))
        mleak_pool_freed_all(pool), free_blocks[free_count++] = kept;
}

int main(int count, char **arguments)
{
    CUcontext context;
    source = arguments[1];
    CHECK(cuInit(0) || cuCtxCreate_v2(&context, 0, 0));
    pool =
        mleak_pool("own", is(source, "mmap") || is(source, "malloc") ? MLEAK_POOL_HOST : MLEAK_POOL_GPU, 0);
    for (int i = 0; i < STEPS; i++) {
        step(arguments[count - 1]);
        mleak_step();
    }
    return 0;
}
