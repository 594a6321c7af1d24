/* Every driver function that the shim wraps. tests/cuda/declarations.c checks each row against cuda.h. */
#ifndef MLEAK_HOOKS_CUDA_ENTRIES_H
#define MLEAK_HOOKS_CUDA_ENTRIES_H

#include "common/cuda_types.h"

/* The version of the API that the table was checked against. */
enum { NEWEST_KNOWN_API = 13000 };

enum {
    PER_THREAD = 1, /* stream 0 is the calling thread's own */
    ON_DEVICE =
        2, /* these two hand out memory, so what the driver maps or mallocs for it is not counted again */
    ON_HOST = 4,
    ONLY_WATCHED = 8 /* for failures */
};

/* X(symbol, name for cuGetProcAddress, first version that the name means this symbol, flags, bytes asked for,
 *   parameters, arguments, what to record on success)
 * Forms with 32-bit sizes are left out, and so pass through. */
/* clang-format off */
#define DRIVER_ENTRIES(X) \
    /* Look-ups */ \
    X(cuGetProcAddress, cuGetProcAddress, 11030, 0, 0, \
      (const char *name, void **function, int version, cuuint64_t flags), (name, function, version, flags), \
      cuda_looked_up(&driver_table, &call, name, function, version, flags)) \
    X(cuGetProcAddress_v2, cuGetProcAddress, 12000, 0, 0, \
      (const char *name, void **function, int version, cuuint64_t flags, CUdriverProcAddressQueryResult \
       *status), (name, function, version, flags, status), \
      cuda_looked_up(&driver_table, &call, name, function, version, flags)) \
    /* Device and managed memory */ \
    X(cuMemAlloc_v2, cuMemAlloc, 3020, ON_DEVICE, size, (CUdeviceptr *out, size_t size), (out, size), \
      note_memory(MLEAK_GPU, SPACE_MEMORY, *out, size)) \
    X(cuMemAllocPitch_v2, cuMemAllocPitch, 3020, ON_DEVICE, (width * height), \
      (CUdeviceptr *out, size_t *pitch, size_t width, size_t height, unsigned element), (out, pitch, width, \
       height, element), note_memory(MLEAK_GPU, SPACE_MEMORY, *out, *pitch * height)) \
    X(cuMemAllocManaged, cuMemAllocManaged, 6000, ON_DEVICE, size, \
      (CUdeviceptr *out, size_t size, unsigned flags), (out, size, flags), \
      note_memory(MLEAK_GPU, SPACE_MEMORY, *out, size)) \
    X(cuMemFree_v2, cuMemFree, 3020, 0, 0, (CUdeviceptr address), (address), \
      note_release(&call, SPACE_MEMORY, address)) \
    /* Stream-ordered memory */ \
    X(cuMemAllocAsync, cuMemAllocAsync, 11020, ON_DEVICE, size, \
      (CUdeviceptr *out, size_t size, CUstream stream), (out, size, stream), \
      note_ordered_memory(&call, *out, size, NULL, stream)) \
    X(cuMemAllocAsync_ptsz, cuMemAllocAsync, 11020, ON_DEVICE | PER_THREAD, size, \
      (CUdeviceptr *out, size_t size, CUstream stream), (out, size, stream), \
      note_ordered_memory(&call, *out, size, NULL, stream)) \
    X(cuMemAllocFromPoolAsync, cuMemAllocFromPoolAsync, 11020, ON_DEVICE, size, \
      (CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream stream), (out, size, pool, stream), \
      note_ordered_memory(&call, *out, size, pool, stream)) \
    X(cuMemAllocFromPoolAsync_ptsz, cuMemAllocFromPoolAsync, 11020, ON_DEVICE | PER_THREAD, size, \
      (CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream stream), (out, size, pool, stream), \
      note_ordered_memory(&call, *out, size, pool, stream)) \
    X(cuMemFreeAsync, cuMemFreeAsync, 11020, 0, 0, \
      (CUdeviceptr address, CUstream stream), (address, stream), note_release(&call, SPACE_MEMORY, address)) \
    X(cuMemFreeAsync_ptsz, cuMemFreeAsync, 11020, PER_THREAD, 0, \
      (CUdeviceptr address, CUstream stream), (address, stream), note_release(&call, SPACE_MEMORY, address)) \
    X(cuMemPoolCreate, cuMemPoolCreate, 11020, 0, 0, \
      (CUmemoryPool *out, const CUmemPoolProps *properties), (out, properties), \
      note_located(MLEAK_CUDA_POOL, (uintptr_t)*out, 0, properties)) \
    X(cuMemPoolImportFromShareableHandle, cuMemPoolImportFromShareableHandle, 11020, 0, 0, \
      (CUmemoryPool *out, void *handle, CUmemAllocationHandleType type, unsigned long long flags), (out, \
       handle, type, flags), note_handle(MLEAK_CUDA_POOL, *out, UNOWNED)) \
    X(cuMemPoolImportPointer, cuMemPoolImportPointer, 11020, ON_DEVICE, 0, \
      (CUdeviceptr *out, CUmemoryPool pool, CUmemPoolPtrExportData *data), (out, pool, data), \
      note_imported_memory(*out, UNOWNED)) \
    X(cuMemPoolDestroy, cuMemPoolDestroy, 11020, 0, 0, (CUmemoryPool pool), (pool), \
      RELEASED(CUDA_POOL, pool)) \
    /* Pinned memory */ \
    X(cuMemAllocHost_v2, cuMemAllocHost, 3020, ON_HOST, size, (void **out, size_t size), (out, size), \
      note_memory(MLEAK_PINNED, SPACE_MEMORY, (uintptr_t)*out, size)) \
    X(cuMemHostAlloc, cuMemHostAlloc, 2020, ON_HOST, size, \
      (void **out, size_t size, unsigned flags), (out, size, flags), \
      note_memory(MLEAK_PINNED, SPACE_MEMORY, (uintptr_t)*out, size)) \
    X(cuMemFreeHost, cuMemFreeHost, 2000, 0, 0, (void *address), (address), \
      note_release(&call, SPACE_MEMORY, (uintptr_t)address)) \
    X(cuMemHostRegister, cuMemHostRegister, 4000, ON_HOST, size, \
      (void *address, size_t size, unsigned flags), (address, size, flags), \
      note_memory(MLEAK_PINNED, SPACE_REGISTERED, (uintptr_t)address, size)) \
    X(cuMemHostRegister_v2, cuMemHostRegister, 6050, ON_HOST, size, \
      (void *address, size_t size, unsigned flags), (address, size, flags), \
      note_memory(MLEAK_PINNED, SPACE_REGISTERED, (uintptr_t)address, size)) \
    X(cuMemHostUnregister, cuMemHostUnregister, 4000, 0, 0, (void *address), (address), \
      note_release(&call, SPACE_REGISTERED, (uintptr_t)address)) \
    /* Virtual memory */ \
    X(cuMemCreate, cuMemCreate, 10020, ON_DEVICE, size, \
      (CUmemGenericAllocationHandle *out, size_t size, const CUmemAllocationProp *properties, unsigned long \
       long flags), (out, size, properties, flags), note_located(MLEAK_GPU, *out, size, properties)) \
    X(cuMemImportFromShareableHandle, cuMemImportFromShareableHandle, 10020, ON_DEVICE, 0, \
      (CUmemGenericAllocationHandle *out, void *handle, CUmemAllocationHandleType type), (out, handle, \
       type), note_located(MLEAK_GPU, *out, 0, NULL)) \
    X(cuMemRetainAllocationHandle, cuMemRetainAllocationHandle, 11000, 0, 0, \
      (CUmemGenericAllocationHandle *out, void *address), (out, address), note_retain(SPACE_PHYSICAL, *out)) \
    X(cuMemRelease, cuMemRelease, 10020, 0, 0, (CUmemGenericAllocationHandle handle), (handle), \
      note_release(&call, SPACE_PHYSICAL, handle)) \
    X(cuMemAddressReserve, cuMemAddressReserve, 10020, ON_DEVICE, 0, \
      (CUdeviceptr *out, size_t size, size_t alignment, CUdeviceptr hint, unsigned long long flags), (out, \
       size, alignment, hint, flags), note_addresses(*out, size)) \
    X(cuMemAddressFree, cuMemAddressFree, 10020, 0, 0, (CUdeviceptr address, size_t size), (address, size), \
      note_release(&call, SPACE_ADDRESSES, address)) \
    X(cuMemMap, cuMemMap, 10020, ON_DEVICE, 0, \
      (CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle, unsigned long \
       long flags), (address, size, offset, handle, flags), note_mapping(address, size, offset, handle)) \
    X(cuMemUnmap, cuMemUnmap, 10020, 0, 0, (CUdeviceptr address, size_t size), (address, size), \
      note_unmapping(&call, address, size)) \
    /* Arrays */ \
    X(cuArrayCreate_v2, cuArrayCreate, 3020, ON_DEVICE, array_bytes(shape), \
      (CUarray *out, const CUDA_ARRAY_DESCRIPTOR *shape), (out, shape), \
      note_memory(MLEAK_GPU, SPACE_ARRAY, (uintptr_t)*out, array_bytes(shape))) \
    X(cuArray3DCreate_v2, cuArray3DCreate, 3020, ON_DEVICE, volume_bytes(shape, 1), \
      (CUarray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape), (out, shape), \
      note_memory(MLEAK_GPU, SPACE_ARRAY, (uintptr_t)*out, volume_bytes(shape, 1))) \
    X(cuMipmappedArrayCreate, cuMipmappedArrayCreate, 5000, ON_DEVICE, volume_bytes(shape, levels), \
      (CUmipmappedArray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels), (out, shape, levels), \
      note_memory(MLEAK_GPU, SPACE_ARRAY, (uintptr_t)*out, volume_bytes(shape, levels))) \
    X(cuArrayDestroy, cuArrayDestroy, 2000, 0, 0, (CUarray array), (array), \
      note_release(&call, SPACE_ARRAY, (uintptr_t)array)) \
    X(cuMipmappedArrayDestroy, cuMipmappedArrayDestroy, 5000, 0, 0, (CUmipmappedArray array), (array), \
      note_release(&call, SPACE_ARRAY, (uintptr_t)array)) \
    /* Other processes' memory */ \
    X(cuIpcOpenMemHandle, cuIpcOpenMemHandle, 4010, ON_DEVICE, 0, \
      (CUdeviceptr *out, CUipcMemHandle handle, unsigned flags), (out, handle, flags), \
      note_imported_memory(*out, IN_CONTEXT)) \
    X(cuIpcOpenMemHandle_v2, cuIpcOpenMemHandle, 11000, ON_DEVICE, 0, \
      (CUdeviceptr *out, CUipcMemHandle handle, unsigned flags), (out, handle, flags), \
      note_imported_memory(*out, IN_CONTEXT)) \
    X(cuIpcCloseMemHandle, cuIpcCloseMemHandle, 4010, 0, 0, (CUdeviceptr address), (address), \
      note_release(&call, SPACE_MEMORY, address)) \
    X(cuImportExternalMemory, cuImportExternalMemory, 10000, 0, 0, \
      (CUexternalMemory *out, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *handle), (out, handle), \
      note_handle(MLEAK_CUDA_IMPORT, *out, IN_CONTEXT)) \
    X(cuExternalMemoryGetMappedBuffer, cuExternalMemoryGetMappedBuffer, 10000, ON_DEVICE, 0, \
      (CUdeviceptr *out, CUexternalMemory memory, const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *buffer), (out, \
       memory, buffer), note_memory(MLEAK_GPU, SPACE_MEMORY, *out, buffer->size)) \
    X(cuDestroyExternalMemory, cuDestroyExternalMemory, 10000, 0, 0, (CUexternalMemory memory), (memory), \
      RELEASED(CUDA_IMPORT, memory)) \
    /* Streams and events */ \
    X(cuStreamCreate, cuStreamCreate, 2000, 0, 0, (CUstream *out, unsigned flags), (out, flags), \
      note_handle(MLEAK_CUDA_STREAM, *out, IN_CONTEXT)) \
    X(cuStreamCreateWithPriority, cuStreamCreateWithPriority, 5050, 0, 0, \
      (CUstream *out, unsigned flags, int priority), (out, flags, priority), \
      note_handle(MLEAK_CUDA_STREAM, *out, IN_CONTEXT)) \
    X(cuGreenCtxStreamCreate, cuGreenCtxStreamCreate, 12050, 0, 0, \
      (CUstream *out, CUgreenCtx context, unsigned flags, int priority), (out, context, flags, priority), \
      note_handle(MLEAK_CUDA_STREAM, *out, UNOWNED)) \
    X(cuStreamDestroy, cuStreamDestroy, 2000, 0, 0, (CUstream stream), (stream), \
      RELEASED(CUDA_STREAM, stream)) \
    X(cuStreamDestroy_v2, cuStreamDestroy, 4000, 0, 0, (CUstream stream), (stream), \
      RELEASED(CUDA_STREAM, stream)) \
    X(cuEventCreate, cuEventCreate, 2000, 0, 0, (CUevent *out, unsigned flags), (out, flags), \
      note_handle(MLEAK_CUDA_EVENT, *out, IN_CONTEXT)) \
    X(cuIpcOpenEventHandle, cuIpcOpenEventHandle, 4010, 0, 0, \
      (CUevent *out, CUipcEventHandle handle), (out, handle), \
      note_handle(MLEAK_CUDA_EVENT, *out, IN_CONTEXT)) \
    X(cuEventDestroy, cuEventDestroy, 2000, 0, 0, (CUevent event), (event), RELEASED(CUDA_EVENT, event)) \
    X(cuEventDestroy_v2, cuEventDestroy, 4000, 0, 0, (CUevent event), (event), RELEASED(CUDA_EVENT, event)) \
    /* Code */ \
    X(cuModuleLoad, cuModuleLoad, 2000, 0, 0, (CUmodule *out, const char *path), (out, path), \
      note_handle(MLEAK_CUDA_MODULE, *out, IN_CONTEXT)) \
    X(cuModuleLoadData, cuModuleLoadData, 2000, 0, 0, (CUmodule *out, const void *image), (out, image), \
      note_handle(MLEAK_CUDA_MODULE, *out, IN_CONTEXT)) \
    X(cuModuleLoadDataEx, cuModuleLoadDataEx, 2010, 0, 0, \
      (CUmodule *out, const void *image, unsigned count, CUjit_option *options, void **values), (out, image, \
       count, options, values), note_handle(MLEAK_CUDA_MODULE, *out, IN_CONTEXT)) \
    X(cuModuleLoadFatBinary, cuModuleLoadFatBinary, 2000, 0, 0, \
      (CUmodule *out, const void *image), (out, image), note_handle(MLEAK_CUDA_MODULE, *out, IN_CONTEXT)) \
    X(cuModuleUnload, cuModuleUnload, 2000, 0, 0, (CUmodule module), (module), \
      RELEASED(CUDA_MODULE, module)) \
    X(cuLibraryLoadData, cuLibraryLoadData, 12000, 0, 0, \
      (CUlibrary *out, const void *image, CUjit_option *options, void **values, unsigned count, \
       CUlibraryOption *more_options, void **more_values, unsigned more_count), (out, image, options, \
       values, count, more_options, more_values, more_count), note_handle(MLEAK_CUDA_MODULE, *out, UNOWNED)) \
    X(cuLibraryLoadFromFile, cuLibraryLoadFromFile, 12000, 0, 0, \
      (CUlibrary *out, const char *path, CUjit_option *options, void **values, unsigned count, \
       CUlibraryOption *more_options, void **more_values, unsigned more_count), (out, path, options, values, \
       count, more_options, more_values, more_count), note_handle(MLEAK_CUDA_MODULE, *out, UNOWNED)) \
    X(cuLibraryUnload, cuLibraryUnload, 12000, 0, 0, (CUlibrary library), (library), \
      RELEASED(CUDA_MODULE, library)) \
    X(cuLinkCreate, cuLinkCreate, 5050, 0, 0, \
      (unsigned count, CUjit_option *options, void **values, CUlinkState *out), (count, options, values, \
       out), note_handle(MLEAK_CUDA_MODULE, *out, IN_CONTEXT)) \
    X(cuLinkCreate_v2, cuLinkCreate, 6050, 0, 0, \
      (unsigned count, CUjit_option *options, void **values, CUlinkState *out), (count, options, values, \
       out), note_handle(MLEAK_CUDA_MODULE, *out, IN_CONTEXT)) \
    X(cuLinkDestroy, cuLinkDestroy, 5050, 0, 0, (CUlinkState state), (state), RELEASED(CUDA_MODULE, state)) \
    /* Graphs */ \
    X(cuGraphCreate, cuGraphCreate, 10000, 0, 0, (CUgraph *out, unsigned flags), (out, flags), \
      note_handle(MLEAK_CUDA_GRAPH, *out, UNOWNED)) \
    X(cuGraphClone, cuGraphClone, 10000, 0, 0, (CUgraph *out, CUgraph original), (out, original), \
      note_handle(MLEAK_CUDA_GRAPH, *out, UNOWNED)) \
    X(cuStreamEndCapture, cuStreamEndCapture, 10000, 0, 0, (CUstream stream, CUgraph *out), (stream, out), \
      note_handle(MLEAK_CUDA_GRAPH, out ? *out : NULL, UNOWNED)) \
    X(cuStreamEndCapture_ptsz, cuStreamEndCapture, 10000, PER_THREAD, 0, \
      (CUstream stream, CUgraph *out), (stream, out), \
      note_handle(MLEAK_CUDA_GRAPH, out ? *out : NULL, UNOWNED)) \
    X(cuGraphDestroy, cuGraphDestroy, 10000, 0, 0, (CUgraph graph), (graph), RELEASED(CUDA_GRAPH, graph)) \
    X(cuGraphInstantiate, cuGraphInstantiate, 10000, 0, 0, \
      (CUgraphExec *out, CUgraph graph, CUgraphNode *culprit, char *log, size_t log_size), (out, graph, \
       culprit, log, log_size), note_handle(MLEAK_CUDA_GRAPH, *out, UNOWNED)) \
    X(cuGraphInstantiate_v2, cuGraphInstantiate, 11000, 0, 0, \
      (CUgraphExec *out, CUgraph graph, CUgraphNode *culprit, char *log, size_t log_size), (out, graph, \
       culprit, log, log_size), note_handle(MLEAK_CUDA_GRAPH, *out, UNOWNED)) \
    X(cuGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, 11040, 0, 0, \
      (CUgraphExec *out, CUgraph graph, unsigned long long flags), (out, graph, flags), \
      note_handle(MLEAK_CUDA_GRAPH, *out, UNOWNED)) \
    X(cuGraphInstantiateWithParams, cuGraphInstantiateWithParams, 12000, 0, 0, \
      (CUgraphExec *out, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters), (out, graph, \
       parameters), note_handle(MLEAK_CUDA_GRAPH, *out, UNOWNED)) \
    X(cuGraphInstantiateWithParams_ptsz, cuGraphInstantiateWithParams, 12000, PER_THREAD, 0, \
      (CUgraphExec *out, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters), (out, graph, \
       parameters), note_handle(MLEAK_CUDA_GRAPH, *out, UNOWNED)) \
    X(cuGraphExecDestroy, cuGraphExecDestroy, 10000, 0, 0, (CUgraphExec graph), (graph), \
      RELEASED(CUDA_GRAPH, graph)) \
    /* Contexts */ \
    X(cuCtxCreate, cuCtxCreate, 2000, 0, 0, \
      (CUcontext *out, unsigned flags, CUdevice device), (out, flags, device), note_context(*out, device)) \
    X(cuCtxCreate_v2, cuCtxCreate, 3020, 0, 0, \
      (CUcontext *out, unsigned flags, CUdevice device), (out, flags, device), note_context(*out, device)) \
    X(cuCtxCreate_v3, cuCtxCreate, 11040, 0, 0, \
      (CUcontext *out, CUexecAffinityParam *affinities, int count, unsigned flags, CUdevice device), (out, \
       affinities, count, flags, device), note_context(*out, device)) \
    X(cuCtxCreate_v4, cuCtxCreate, 12050, 0, 0, \
      (CUcontext *out, CUctxCreateParams *parameters, unsigned flags, CUdevice device), (out, parameters, \
       flags, device), note_context(*out, device)) \
    X(cuCtxDestroy, cuCtxDestroy, 2000, 0, 0, (CUcontext context), (context), \
      note_context_end(&call, context, true)) \
    X(cuCtxDestroy_v2, cuCtxDestroy, 4000, 0, 0, (CUcontext context), (context), \
      note_context_end(&call, context, true)) \
    X(cuCtxAttach, cuCtxAttach, 2000, 0, 0, (CUcontext *out, unsigned flags), (out, flags), \
      note_retain(SPACE_HANDLE + MLEAK_CUDA_CONTEXT, (uintptr_t)*out)) \
    X(cuCtxDetach, cuCtxDetach, 2000, 0, 0, (CUcontext context), (context), \
      note_context_end(&call, context, false)) \
    X(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, 7000, 0, 0, \
      (CUcontext *out, CUdevice device), (out, device), note_primary_context(device)) \
    X(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease, 7000, 0, 0, (CUdevice device), (device), \
      note_primary_context_end(&call, device, false)) \
    X(cuDevicePrimaryCtxRelease_v2, cuDevicePrimaryCtxRelease, 11000, 0, 0, (CUdevice device), (device), \
      note_primary_context_end(&call, device, false)) \
    X(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset, 7000, 0, 0, (CUdevice device), (device), \
      note_primary_context_end(&call, device, true)) \
    X(cuDevicePrimaryCtxReset_v2, cuDevicePrimaryCtxReset, 11000, 0, 0, (CUdevice device), (device), \
      note_primary_context_end(&call, device, true)) \
    X(cuGreenCtxCreate, cuGreenCtxCreate, 12040, 0, 0, \
      (CUgreenCtx *out, CUdevResourceDesc share, CUdevice device, unsigned flags), (out, share, device, \
       flags), note_context(*out, device)) \
    X(cuGreenCtxDestroy, cuGreenCtxDestroy, 12040, 0, 0, (CUgreenCtx context), (context), \
      RELEASED(CUDA_CONTEXT, context)) \
    /* Where a broken set-up first shows */ \
    X(cuInit, cuInit, 2000, ONLY_WATCHED, 0, (unsigned flags), (flags), driver_describe()) \
    X(cuDeviceGet, cuDeviceGet, 2000, ONLY_WATCHED, 0, (CUdevice *out, int ordinal), (out, ordinal), \
      (void)0) \
    X(cuModuleGetFunction, cuModuleGetFunction, 2000, ONLY_WATCHED, 0, \
      (CUfunction *out, CUmodule module, const char *name), (out, module, name), (void)0) \
    X(cuLibraryGetModule, cuLibraryGetModule, 12000, ONLY_WATCHED, 0, \
      (CUmodule *out, CUlibrary library), (out, library), (void)0) \
    X(cuLaunchKernel, cuLaunchKernel, 4000, ONLY_WATCHED, 0, \
      (CUfunction kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, \
       unsigned shared, CUstream stream, void **arguments, void **extra), (kernel, gx, gy, gz, bx, by, bz, \
       shared, stream, arguments, extra), (void)0) \
    X(cuLaunchKernel_ptsz, cuLaunchKernel, 7000, ONLY_WATCHED | PER_THREAD, 0, \
      (CUfunction kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, \
       unsigned shared, CUstream stream, void **arguments, void **extra), (kernel, gx, gy, gz, bx, by, bz, \
       shared, stream, arguments, extra), (void)0) \
    X(cuStreamSynchronize, cuStreamSynchronize, 2000, ONLY_WATCHED, 0, (CUstream stream), (stream), (void)0) \
    X(cuStreamSynchronize_ptsz, cuStreamSynchronize, 7000, ONLY_WATCHED | PER_THREAD, 0, \
      (CUstream stream), (stream), (void)0)
/* clang-format on */

#endif
