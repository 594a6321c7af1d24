/* Device, pinned, stream-ordered, array and shared memory. */
#include "tests/cuda/driver/state.h"

#include <string.h>
#include <sys/mman.h>

static CUresult allocate(CUdeviceptr *out, size_t size, int device, CUcontext owner)
{
    REQUIRE(size > 0);
    if (!has_room(device, size))
        return DRIVER_OUT_OF_MEMORY;
    charge(create(MEMORY, *out = new_addresses(size), owner), device, size);
    return DRIVER_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *out, size_t size)
{
    CALL_IN_CONTEXT;
    REQUIRE(!capture_forbids());
    return allocate(out, size, current->device, current);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *out, size_t *pitch, size_t width, size_t height, unsigned element)
{
    REQUIRE(element == 4 || element == 8 || element == 16);
    *pitch = (width + 511) / 512 * 512;
    return cuMemAlloc_v2(out, *pitch * height);
}

CUresult cuMemAllocManaged(CUdeviceptr *out, size_t size, unsigned flags)
{
    REQUIRE(flags == 1 || flags == 2);
    return cuMemAlloc_v2(out, size);
}

static uint64_t size_at(CUdeviceptr address)
{
    LOCKED;
    const struct driver_object *memory = find(MEMORY, address);
    return memory ? memory->size : 0;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    announce_release(address, size_at(address));
    CALL;
    REQUIRE(!capture_forbids() && !(find(MEMORY, address) && find(MEMORY, address)->imported));
    return address ? release(__func__, MEMORY, address) : DRIVER_SUCCESS;
}

CUresult cuMemGetInfo_v2(size_t *available, size_t *total)
{
    CALL_IN_CONTEXT;
    const struct device *device = &devices[current->device];
    *total = device->capacity;
    *available = device->used < *total ? *total - device->used : 0;
    return DRIVER_SUCCESS;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *start, size_t *size, CUdeviceptr address)
{
    CALL_IN_CONTEXT;
    const struct driver_object *memory = find_around(MEMORY, address);
    if (!memory)
        return DRIVER_NOT_FOUND;
    *start = memory->key, *size = memory->size;
    return DRIVER_SUCCESS;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream stream)
{
    CALL;
    REQUIRE(is_stream(stream) && find(POOL, (uintptr_t)pool));
    return allocate(out, size, pool->device, NULL);
}

CUresult cuMemAllocAsync(CUdeviceptr *out, size_t size, CUstream stream)
{
    CALL_IN_CONTEXT;
    REQUIRE(is_stream(stream));
    if (!is_capturing(stream))
        return allocate(out, size, (find(STREAM, (uintptr_t)stream) ? stream : current)->device, NULL);
    *out = new_addresses(size); /* nothing is allocated before the graph runs */
    return DRIVER_SUCCESS;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream)
{
    CALL;
    REQUIRE(is_stream(stream));
    return is_capturing(stream) ? DRIVER_SUCCESS : release(__func__, MEMORY, address);
}

CUresult cuMemAllocAsync_ptsz(CUdeviceptr *out, size_t size, CUstream stream)
{
    return cuMemAllocAsync(out, size, stream ? stream : CU_STREAM_PER_THREAD);
}

CUresult cuMemFreeAsync_ptsz(CUdeviceptr address, CUstream stream)
{
    return cuMemFreeAsync(address, stream ? stream : CU_STREAM_PER_THREAD);
}

CUresult cuMemPoolCreate(CUmemoryPool *out, const CUmemPoolProps *properties)
{
    CALL;
    REQUIRE(properties->location.type == LOCATION_DEVICE && properties->location.id < device_count);
    (*out = create(POOL, 0, NULL))->device = properties->location.id;
    return DRIVER_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool)
{
    CALL;
    return release(__func__, POOL, (uintptr_t)pool);
}

/* By way of mmap, as the real driver does it. */
CUresult cuMemHostAlloc(void **out, size_t size, unsigned flags)
{
    CALL_IN_CONTEXT;
    REQUIRE(flags < 8);
    *out = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (*out == MAP_FAILED)
        return DRIVER_OUT_OF_MEMORY;
    create(HOST_MEMORY, (uintptr_t)*out, current)->size = size;
    return DRIVER_SUCCESS;
}

CUresult cuMemAllocHost_v2(void **out, size_t size)
{
    return cuMemHostAlloc(out, size, 0);
}

CUresult cuMemFreeHost(void *address)
{
    CALL;
    return release(__func__, HOST_MEMORY, (uintptr_t)address);
}

CUresult cuMemHostRegister_v2(void *address, size_t size, unsigned flags)
{
    CALL_IN_CONTEXT;
    REQUIRE(address && flags < 16 && !find_around(REGISTERED, (uintptr_t)address));
    create(REGISTERED, (uintptr_t)address, current)->size = size;
    return DRIVER_SUCCESS;
}

CUresult cuMemHostUnregister(void *address)
{
    CALL;
    return release(__func__, REGISTERED, (uintptr_t)address);
}

CUresult cuArray3DCreate_v2(CUarray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    CALL_IN_CONTEXT;
    REQUIRE(shape->width && shape->channels && (shape->height || !shape->depth));
    *out = create(ARRAY, 0, current);
    return DRIVER_SUCCESS;
}

CUresult cuArrayCreate_v2(CUarray *out, const CUDA_ARRAY_DESCRIPTOR *shape)
{
    return cuArray3DCreate_v2(
        out, &(struct driver_volume){shape->width, shape->height, .channels = shape->channels});
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    (void)levels;
    return cuArray3DCreate_v2(out, shape);
}

CUresult cuArrayDestroy(CUarray array)
{
    CALL;
    return release(__func__, ARRAY, (uintptr_t)array);
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray array)
{
    return cuArrayDestroy(array);
}

/* A test's handle begins with the address that it is to have here, and ends with its size. */
CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *out, CUipcMemHandle handle, unsigned flags)
{
    CALL_IN_CONTEXT;
    REQUIRE(flags == 1);
    memcpy(out, handle.bytes, sizeof *out);
    struct driver_object *memory = find(MEMORY, *out);
    if (memory) {
        memory->references++;
        return DRIVER_SUCCESS;
    }
    memory = create(MEMORY, *out, current);
    memory->imported = true;
    memcpy(&memory->size, handle.bytes + sizeof handle.bytes - sizeof memory->size, sizeof memory->size);
    return DRIVER_SUCCESS;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address)
{
    CALL;
    struct driver_object *memory = find(MEMORY, address);
    REQUIRE(memory && memory->imported);
    if (!--memory->references)
        destroy(memory);
    return DRIVER_SUCCESS;
}

CUresult cuImportExternalMemory(CUexternalMemory *out, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *handle)
{
    CALL_IN_CONTEXT;
    REQUIRE(handle);
    *out = create(IMPORT, 0, current);
    return DRIVER_SUCCESS;
}

CUresult cuExternalMemoryGetMappedBuffer(CUdeviceptr *out, CUexternalMemory memory,
                                         const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *buffer)
{
    CALL_IN_CONTEXT;
    REQUIRE(find(IMPORT, (uintptr_t)memory));
    return allocate(out, buffer->size, current->device, current);
}

CUresult cuDestroyExternalMemory(CUexternalMemory memory)
{
    CALL;
    return release(__func__, IMPORT, (uintptr_t)memory);
}
