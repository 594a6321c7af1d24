/* The size of a CUDA array's elements. The driver's padding cannot be known. */
#ifndef MLEAK_HOOKS_CUDA_ARRAYS_H
#define MLEAK_HOOKS_CUDA_ARRAYS_H

#include "common/cuda_types.h"

uint64_t array_bytes(const struct driver_array *shape);
uint64_t volume_bytes(const struct driver_volume *shape, unsigned levels);

#endif
