/* With tests/cuda/runtime.c behind it, enough of the CUDA runtime for PyTorch to run from Python on the test
 * driver. A kernel is work on its stream, and computes nothing. Both are preloaded in front of the real one.
 */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdint.h>
#include <string.h>

uint64_t test_driver_submit(CUstream stream);
CUresult capture_info(CUstream, void *, void *, void *, void *, void *) __asm__("cuStreamGetCaptureInfo_v2");

static int placeholder;

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    *properties = (struct cudaDeviceProp){.name = "Test GPU",
                                          .major = 9,
                                          .warpSize = 32,
                                          .multiProcessorCount = 100,
                                          .maxThreadsPerBlock = 1024,
                                          .maxThreadsPerMultiProcessor = 2048,
                                          .maxGridSize = {INT32_MAX, 65535, 65535}};
    return (cudaError_t)cuDeviceTotalMem(&properties->totalGlobalMem, device);
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                             cudaStream_t stream)
{
    test_driver_submit(stream);
    return cudaSuccess;
}

cudaError_t launch_by_handle(const void *, dim3, dim3, void **, size_t,
                             cudaStream_t) __asm__("__cudaLaunchKernel")
    __attribute__((alias("cudaLaunchKernel")));

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    return (cudaError_t)cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    return (cudaError_t)cuStreamEndCapture(stream, graph);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                     unsigned long long *capture, cudaGraph_t *graph,
                                     const cudaGraphNode_t **last, const cudaGraphEdgeData **edges,
                                     size_t *count)
{
    if (graph)
        *graph = (cudaGraph_t)&placeholder;
    return (cudaError_t)capture_info(stream, status, capture, NULL, NULL, count);
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
{
    *count = !nodes;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *made, cudaGraph_t graph, unsigned long long flags)
{
    *made = (cudaGraphExec_t)&placeholder;
    return cudaSuccess;
}

#define SUCCEED(name)                        \
    int succeed_##name(void) __asm__(#name); \
    int succeed_##name(void)                 \
    {                                        \
        return 0;                            \
    }

SUCCEED(__cudaGetKernel)
SUCCEED(cudaGraphDestroy)
SUCCEED(cudaGraphExecDestroy)
SUCCEED(cudaGraphLaunch)
SUCCEED(cudaMemcpyAsync)
SUCCEED(cudaMemsetAsync)
SUCCEED(cudaPeekAtLastError)
SUCCEED(cudaStreamWaitEvent)
