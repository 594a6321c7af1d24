#include "allocator/backends/driver.h"

#include "allocator/base/errors.h"

#include <dlfcn.h>

static mleak_alloc_status describe(mleak_alloc_status status, const char *call, CUresult result)
{
    const char *name = driver_result_name(result);
    return fail(status, "%s returned %s (%u)", call, name ? name : "an error", result);
}

mleak_alloc_status driver_status(const char *call, CUresult result)
{
    if (result == DRIVER_SUCCESS)
        return MLEAK_ALLOC_OK;
    return describe(result == DRIVER_OUT_OF_MEMORY ? MLEAK_ALLOC_OUT_OF_MEMORY : MLEAK_ALLOC_DRIVER_ERROR,
                    call, result);
}

static void *find(void *library, const char *name, const char **missing)
{
    void *function = dlsym(library, name);
    if (!function) {
        dlerror();
        *missing = name;
    }
    return function;
}

mleak_alloc_status driver_load(struct driver *driver)
{
    void *library = dlopen(DRIVER_SONAME, RTLD_NOW);
    if (!library)
        return fail(MLEAK_ALLOC_NO_DEVICE, "%s; `mleak doctor` checks the driver", dlerror());
    const char *missing = NULL;
#define X(symbol, parameters) driver->symbol = (CUresult(*) parameters)find(library, #symbol, &missing);
    BASIC_CALLS(X)
    if (missing)
        return fail(MLEAK_ALLOC_NO_DEVICE, "the driver lacks %s; one for CUDA 11.3 or later is needed",
                    missing);
    VIRTUAL_MEMORY_CALLS(X)
#undef X
    driver->has_virtual_memory = !missing;
    CUresult result = driver->cuInit(0);
    return result == DRIVER_SUCCESS ? MLEAK_ALLOC_OK : describe(MLEAK_ALLOC_NO_DEVICE, "cuInit", result);
}
