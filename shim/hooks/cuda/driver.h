/* The shim's own questions to the driver. They are asked within a wrapper, and never under the tracker's
 * lock. */
#ifndef MLEAK_HOOKS_CUDA_DRIVER_H
#define MLEAK_HOOKS_CUDA_DRIVER_H

#include "common/cuda_types.h"

#include <stdbool.h>

/* X(symbol, parameters) */
#define SHIM_QUERIES(X)                                                                   \
    DEVICE_QUERIES(X)                                                                     \
    X(cuCtxGetCurrent, (CUcontext * context))                                             \
    X(cuCtxGetDevice, (CUdevice * device))                                                \
    X(cuDevicePrimaryCtxGetState, (CUdevice device, unsigned *flags, int *active))        \
    X(cuMemGetAddressRange_v2, (CUdeviceptr * start, size_t * size, CUdeviceptr address)) \
    X(cuStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus * status))

/* Finds the functions for the rest, once, given any function of the driver's. */
void driver_find(const void *function);

/* Scripts often set these themselves, and the driver reads them only when it starts. */
void driver_note_variables(void);

/* Records the devices, and those variables. */
void driver_describe(void);

/* The newest version that a runtime asks for is its own, or a little older. */
void driver_note_api_version(int version);

/* Each of these gives 0 if the driver will not say. */
CUcontext driver_context(void);
int driver_device(void);
size_t driver_capacity(int device);
size_t driver_size_at(CUdeviceptr address);
bool driver_primary_context_has_ended(int device);
bool driver_is_capturing(CUstream stream);

#endif
