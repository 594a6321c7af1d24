/* Usage: on_gpu [evaluate]. A pool takes one large segment, as TensorFlow's does, and trains within it. */
#include "cuda/common.h"

#include <mleak/mleak.h>

#define MIB ((size_t)1 << 20)

static mleak_pool_id pool;
static char *segment;

NAMED void load_weights(void)
{
    mleak_pool_allocated(pool, segment, 100 * MIB);
}

NAMED void train(void)
{
    mleak_pool_allocated(pool, segment + 100 * MIB, 100 * MIB);
    mleak_pool_freed(pool, segment + 100 * MIB);
}

NAMED void evaluate(void)
{
    mleak_pool_allocated(pool, segment + 100 * MIB, 400 * MIB);
    mleak_pool_freed(pool, segment + 100 * MIB);
}

int main(int count, char **arguments)
{
    CUcontext context;
    CUdeviceptr address;
    CHECK(cuInit(0) || cuCtxCreate_v2(&context, 0, 0) || cuMemAlloc_v2(&address, 900 * MIB));
    segment = (char *)address;
    pool = mleak_pool("own", MLEAK_POOL_GPU, 0);
    load_weights();
    for (int step = 0; step < 40; step++) {
        train();
        if (step == 20 && is(arguments[count - 1], "evaluate"))
            evaluate();
        mleak_step();
    }
    return 0;
}
