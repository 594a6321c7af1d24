/* Compiles only if the driver's functions are declared as the toolkit declares them. */
#define __CUDA_API_VERSION_INTERNAL /* NOLINT: gives the older forms */
#include <cuda.h>

#include "allocator/backends/driver.h"

#define X(symbol, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(&symbol), CUresult(*) parameters), #symbol);
BASIC_CALLS(X)
VIRTUAL_MEMORY_CALLS(X)
