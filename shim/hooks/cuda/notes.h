/* Records what a driver call did, once it has returned. Each function takes the tracker's lock itself. */
#ifndef MLEAK_HOOKS_CUDA_NOTES_H
#define MLEAK_HOOKS_CUDA_NOTES_H

#include "common/cuda_types.h"
#include "shim/hooks/cuda/call.h"
#include "shim/tables/objects.h"

enum ownership { UNOWNED, IN_CONTEXT /* it goes when the current context does */ };

void note_memory(enum mleak_resource resource, enum space space, uint64_t handle, uint64_t size);
void note_ordered_memory(const struct call *call, uint64_t address, uint64_t size, CUmemoryPool pool,
                         CUstream stream);

/* Opening the same memory again only adds a reference. */
void note_imported_memory(uint64_t address, enum ownership ownership);

/* Physical memory, or a pool of it, that says where it is. Without `properties`, on the current device. */
void note_located(enum mleak_resource resource, uint64_t handle, uint64_t size,
                  const struct driver_memory_properties *properties);

void note_addresses(uint64_t address, uint64_t size);
void note_mapping(uint64_t address, uint64_t size, uint64_t offset, uint64_t physical);
void note_unmapping(const struct call *call, uint64_t address, uint64_t size);

void note_handle(enum mleak_resource resource, const void *handle, enum ownership ownership);
void note_retain(uint32_t space, uint64_t handle);
void note_release(const struct call *call, uint32_t space, uint64_t handle);

/* With `forced`, the context ends whatever references remain. */
void note_context(const void *context, int device);
void note_context_end(const struct call *call, const void *context, bool forced);
void note_primary_context(int device);
void note_primary_context_end(const struct call *call, int device, bool forced);

void note_failure(const struct call *call, CUresult result, uint64_t requested);

#endif
