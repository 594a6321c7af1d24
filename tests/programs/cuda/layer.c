/* Stands between a program and the driver, as the tools that share a GPU among containers do. */
#include "common.h"

#include <dlfcn.h>

CUresult cuMemAlloc_v2(CUdeviceptr *out, size_t size)
{
    return ((__typeof__(&cuMemAlloc_v2))dlsym(dlopen(DRIVER_SONAME, RTLD_NOW), "cuMemAlloc_v2"))(out, size);
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    return ((__typeof__(&cuMemFree_v2))dlsym(RTLD_NEXT, "cuMemFree_v2"))(address);
}
