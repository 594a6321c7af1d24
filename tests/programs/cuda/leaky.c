/* Usage: leaky ROUTE KIND [fixed]. Acquires one thing in each of 100 steps. Built with LINKED for that route.
 */
#include "common.h"

#include <dlfcn.h>
#include <mleak/mleak.h>

static const char *route;

#ifdef LINKED
#define DRIVER(symbol) symbol
#else
static void *look_up(const char *symbol)
{
    void *driver = dlopen(DRIVER_SONAME, RTLD_NOW), *function = NULL;
    if (is(route, "dlsym"))
        return dlsym(driver, symbol);
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(symbol, "_"), symbol);
    /* As the runtime does, ask the first answer for the function that gives the rest. */
    __typeof__(&cuGetProcAddress_v2) second = dlsym(driver, "cuGetProcAddress_v2");
    __typeof__(&cuGetProcAddress) first;
    CHECK(second("cuGetProcAddress", (void **)&first, 11030, 0, NULL));
    CHECK(first("cuGetProcAddress", (void **)&second, 12000, 0));
    if (is(route, "first"))
        CHECK(first(name, &function, 11030, 0));
    else
        CHECK(second(name, &function, 12000, is(route, "per_thread") ? LOOKUP_PER_THREAD : 0, NULL));
    return function;
}
#define DRIVER(symbol) ((__typeof__(&(symbol)))look_up(#symbol))
#endif

#define KIND(name, acquire, release)  \
    if (is(kind, name)) {             \
        CHECK(acquire);               \
        CHECK(fixed ? (release) : 0); \
    }

static void acquire_memory(const char *kind, bool fixed, int step)
{
    static char pages[100][MIB];
    CUdeviceptr address;
    CUmemGenericAllocationHandle handle;
    CUmemAllocationProp second = on_device(1);
    CUarray array;
    size_t pitch;
    void *host;
    struct driver_volume cube = {64, 64, 64, 0x20, 1, 0};
    CUipcMemHandle shared = {0};
    memcpy(shared.bytes, &(CUdeviceptr){(step + 1) * MIB}, 8);
    memcpy(shared.bytes + 56, &(size_t){MIB}, 8);
    KIND("device", DRIVER(cuMemAlloc_v2)(&address, MIB), DRIVER(cuMemFree_v2)(address))
    KIND("managed", DRIVER(cuMemAllocManaged)(&address, MIB, 1), DRIVER(cuMemFree_v2)(address))
    KIND("pitch", DRIVER(cuMemAllocPitch_v2)(&address, &pitch, 1000, 1024, 4), DRIVER(cuMemFree_v2)(address))
    KIND("ordered", DRIVER(cuMemAllocAsync)(&address, MIB, NULL), DRIVER(cuMemFreeAsync)(address, NULL))
    KIND("virtual", DRIVER(cuMemCreate)(&handle, 2 * MIB, &second, 0), DRIVER(cuMemRelease)(handle))
    KIND("array", DRIVER(cuArray3DCreate_v2)(&array, &cube), DRIVER(cuArrayDestroy)(array))
    KIND("ipc", DRIVER(cuIpcOpenMemHandle_v2)(&address, shared, 1), DRIVER(cuIpcCloseMemHandle)(address))
    KIND("pinned", DRIVER(cuMemHostAlloc)(&host, MIB, 0), DRIVER(cuMemFreeHost)(host))
    host = pages[step];
    KIND("registered", DRIVER(cuMemHostRegister_v2)(host, MIB, 0), DRIVER(cuMemHostUnregister)(host))
}

static void acquire_handle(const char *kind, bool fixed)
{
    struct driver_object *made;
    CUmemAllocationProp first = on_device(0);
    KIND("stream", DRIVER(cuStreamCreate)(&made, 0), DRIVER(cuStreamDestroy_v2)(made))
    KIND("event", DRIVER(cuEventCreate)(&made, 0), DRIVER(cuEventDestroy_v2)(made))
    KIND("module", DRIVER(cuModuleLoadData)(&made, "code"), DRIVER(cuModuleUnload)(made))
    KIND("graph", DRIVER(cuGraphCreate)(&made, 0), DRIVER(cuGraphDestroy)(made))
    KIND("pool", DRIVER(cuMemPoolCreate)(&made, &first), DRIVER(cuMemPoolDestroy)(made))
    KIND("import", DRIVER(cuImportExternalMemory)(&made, "file"), DRIVER(cuDestroyExternalMemory)(made))
    KIND("context", DRIVER(cuCtxCreate_v2)(&made, 0, 0), DRIVER(cuCtxDestroy_v2)(made))
}

int main(int count, char **arguments)
{
    CUcontext context;
    CUdeviceptr weights;
    route = arguments[1];
    CHECK(DRIVER(cuInit)(0));
    CHECK(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0));
    CHECK(DRIVER(cuCtxSetCurrent)(context));
    CHECK(DRIVER(cuMemAlloc_v2)(&weights, 1000 * MIB));
    for (int step = 0; step < 100; step++) {
        acquire_memory(arguments[2], count > 3, step);
        acquire_handle(arguments[2], count > 3);
        mleak_step();
    }
    /* Teardown is not recovery. */
    CHECK(DRIVER(cuDevicePrimaryCtxRelease_v2)(0));
    return 0;
}
