/* Modules, libraries and graphs. An image that begins with "old" has no code for any device. */
#include "tests/cuda/driver/state.h"

#include <string.h>

CUresult cuModuleLoadData(CUmodule *out, const void *image)
{
    CALL_IN_CONTEXT;
    if (strncmp(image, "old", 3) == 0)
        return DRIVER_NO_BINARY_FOR_GPU;
    *out = create(MODULE, 0, current);
    return DRIVER_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
    CALL;
    return release(__func__, MODULE, (uintptr_t)module);
}

CUresult cuLibraryLoadData(CUlibrary *out, const void *image, CUjit_option *options, void **values,
                           unsigned count, CUlibraryOption *more_options, void **more_values,
                           unsigned more_count)
{
    CALL;
    REQUIRE(image && !options == !count && !values == !count);
    REQUIRE(!more_options == !more_count && !more_values == !more_count);
    *out = create(MODULE, 0, NULL);
    return DRIVER_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary library)
{
    return cuModuleUnload(library);
}

CUresult cuGraphCreate(CUgraph *out, unsigned flags)
{
    CALL;
    REQUIRE(!flags);
    *out = create(GRAPH, 0, NULL);
    return DRIVER_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *out, CUgraph graph, unsigned long long flags)
{
    CALL;
    REQUIRE(find(GRAPH, (uintptr_t)graph) && flags < 16);
    return cuGraphCreate(out, 0);
}

CUresult cuGraphDestroy(CUgraph graph)
{
    CALL;
    return release(__func__, GRAPH, (uintptr_t)graph);
}

CUresult cuGraphExecDestroy(CUgraphExec graph)
{
    return cuGraphDestroy(graph);
}
