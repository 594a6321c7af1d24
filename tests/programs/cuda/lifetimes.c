/* Usage: lifetimes SCENARIO. At the end, exactly what the functions named kept_* acquired is still held. */
#include "common.h"

#include <pthread.h>

static CUdeviceptr address;
static struct driver_object *made;

static CUcontext use_primary(int device)
{
    CUcontext context;
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    return context;
}

static void acquire_bound_things(void)
{
    static char pages[4][MIB];
    static int used;
    void *host;
    CHECK(cuMemAlloc_v2(&address, MIB));
    CHECK(cuMemAllocManaged(&address, MIB, 1));
    CHECK(cuArrayCreate_v2(&made, &(struct driver_array){512, 512, 0x01, 4}));
    CHECK(cuMemAllocHost_v2(&host, MIB));
    CHECK(cuMemHostRegister_v2(pages[used++], MIB, 0));
    CHECK(cuStreamCreate(&made, 0));
    CHECK(cuEventCreate(&made, 0));
    CHECK(cuModuleLoadData(&made, "code"));
}

NAMED static void gone_with_context(void)
{
    acquire_bound_things();
}

NAMED static void kept_by_another_context(void)
{
    acquire_bound_things();
}

NAMED static void kept_past_context(void)
{
    CUmemGenericAllocationHandle handle;
    CUmemAllocationProp first = on_device(0);
    CHECK(cuMemAllocAsync(&address, MIB, NULL));
    CHECK(cuMemCreate(&handle, 2 * MIB, &first, 0));
    CHECK(cuLibraryLoadData(&made, "code", NULL, NULL, 0, NULL, NULL, 0));
    CHECK(cuGraphCreate(&made, 0));
}

static void end_a_context(const char *how)
{
    CUcontext own;
    CHECK(cuCtxCreate_v4(&own, NULL, 0, 0));
    if (is(how, "destroy"))
        use_primary(0);
    if (is(how, "release"))
        use_primary(1);
    kept_by_another_context();
    CHECK(cuCtxSetCurrent(is(how, "destroy") ? own : use_primary(0)));
    gone_with_context();
    kept_past_context();
    CHECK(is(how, "destroy") ? cuCtxDestroy_v2(own)
          : is(how, "reset") ? cuDevicePrimaryCtxReset(0)
                             : cuDevicePrimaryCtxRelease(0));
}

NAMED static CUmemGenericAllocationHandle create(void)
{
    CUmemGenericAllocationHandle handle;
    CUmemAllocationProp first = on_device(0);
    CHECK(cuMemCreate(&handle, 2 * MIB, &first, 0));
    return handle;
}

NAMED static void kept_by_one_of_two_mappings(CUdeviceptr start)
{
    CUmemGenericAllocationHandle handle = create();
    CHECK(cuMemMap(start, 2 * MIB, 0, handle, 0));
    CHECK(cuMemMap(start + 2 * MIB, 2 * MIB, 0, handle, 0));
    CHECK(cuMemRelease(handle));
    CHECK(cuMemUnmap(start, 2 * MIB));
}

NAMED static void kept_by_a_retained_handle(CUdeviceptr start)
{
    CUmemGenericAllocationHandle handle = create();
    CHECK(cuMemMap(start, 2 * MIB, 0, handle, 0));
    CHECK(cuMemRelease(handle));
    CHECK(cuMemRetainAllocationHandle(&handle, (void *)start));
    CHECK(cuMemUnmap(start, 2 * MIB));
}

NAMED static void gone_in_one_unmapping(CUdeviceptr start)
{
    for (size_t i = 0; i < 3; i++) {
        CUmemGenericAllocationHandle handle = create();
        CHECK(cuMemMap(start + i * 2 * MIB, 2 * MIB, 0, handle, 0));
        CHECK(cuMemRelease(handle));
    }
    CHECK(cuMemUnmap(start, 6 * MIB));
}

NAMED static void kept_as_addresses(void)
{
    CHECK(cuMemAddressReserve(&address, 1024 * MIB, 0, 0, 0));
}

NAMED static void kept_by_a_second_opening(void)
{
    CUipcMemHandle shared = {0};
    memcpy(shared.bytes, &(CUdeviceptr){MIB}, 8);
    memcpy(shared.bytes + 56, &(size_t){MIB}, 8);
    CHECK(cuIpcOpenMemHandle_v2(&address, shared, 1));
    CHECK(cuIpcOpenMemHandle_v2(&address, shared, 1));
    CHECK(cuIpcCloseMemHandle(address));
    CHECK(cuMemFree_v2(address) == DRIVER_SUCCESS); /* a release that fails releases nothing */
}

NAMED static void kept_past_its_pool(void)
{
    CUmemAllocationProp second = on_device(1);
    CHECK(cuMemPoolCreate(&made, &second));
    CHECK(cuMemAllocFromPoolAsync(&address, MIB, made, NULL));
    CHECK(cuMemPoolDestroy(made));
}

NAMED static void kept_as_mipmaps(void)
{
    CHECK(cuMipmappedArrayCreate(&made, &(struct driver_volume){4, 4, 0, 0x20, 1, 0}, 3));
}

NAMED static void gone_into_a_graph(void)
{
    CUgraph graph;
    CHECK(cuStreamBeginCapture_v2(CU_STREAM_PER_THREAD, 0));
    CHECK(cuMemAllocAsync_ptsz(&address, MIB, NULL));
    CHECK(cuStreamEndCapture(CU_STREAM_PER_THREAD, &graph));
    CHECK(cuGraphDestroy(graph));
}

NAMED static void kept_among_threads(void)
{
    CUdeviceptr kept;
    CHECK(cuMemAlloc_v2(&kept, 256));
}

/* The driver gives a freed address to whichever thread asks next. */
static void *churn(void *context)
{
    CHECK(cuCtxSetCurrent(context));
    for (int i = 0; i < 5000; i++) {
        CUdeviceptr block;
        CHECK(cuMemAlloc_v2(&block, 256));
        CHECK(cuMemFree_v2(block));
        if (i % 5 == 0)
            kept_among_threads();
    }
    return NULL;
}

int main(int count, char **arguments)
{
    const char *scenario = arguments[count - 1];
    CHECK(cuInit(0));
    if (is(scenario, "virtual")) {
        kept_as_addresses();
        kept_by_one_of_two_mappings(address);
        kept_by_a_retained_handle(address + 4 * MIB);
        gone_in_one_unmapping(address + 4 * MIB);
    } else if (is(scenario, "others")) {
        use_primary(0);
        use_primary(0);
        kept_by_a_second_opening();
        kept_past_its_pool();
        kept_as_mipmaps();
        gone_into_a_graph();
        CHECK(cuDevicePrimaryCtxRelease_v2(0)); /* not the last */
    } else if (is(scenario, "threads")) {
        pthread_t threads[4];
        for (int i = 0; i < 4; i++)
            pthread_create(&threads[i], NULL, churn, use_primary(0));
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
    } else {
        end_a_context(scenario);
    }
    return 0;
}
