/* The wrappers that entries.h generates. */
#ifndef MLEAK_HOOKS_CUDA_WRAPPERS_H
#define MLEAK_HOOKS_CUDA_WRAPPERS_H

#include "shim/hooks/cuda/call.h"

extern const struct driver_table driver_table;

#endif
