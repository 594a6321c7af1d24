/* Virtual memory management. Physical memory lives until every handle is released and every mapping removed.
 */
#include "tests/cuda/driver/state.h"

#define CALL_IF_SUPPORTED                   \
    CALL;                                   \
    if (!setting("TEST_DRIVER_VIRTUAL", 1)) \
    return DRIVER_NOT_SUPPORTED

static bool is_whole(uint64_t size)
{
    return size && size % GRANULE == 0;
}

CUresult cuMemGetAllocationGranularity(size_t *granule, const CUmemAllocationProp *properties, unsigned which)
{
    CALL_IF_SUPPORTED;
    REQUIRE(properties->type == ALLOCATION_PINNED && which < 2);
    *granule = GRANULE;
    return DRIVER_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *out, size_t size, const CUmemAllocationProp *properties,
                     unsigned long long flags)
{
    CALL_IF_SUPPORTED;
    int device = properties->location.id;
    REQUIRE(is_whole(size) && !flags && properties->type == ALLOCATION_PINNED && device >= 0 &&
            device < device_count);
    if (!has_room(device, size))
        return DRIVER_OUT_OF_MEMORY;
    struct driver_object *physical = create(PHYSICAL, 0, NULL);
    charge(physical, device, size);
    *out = physical->key;
    return DRIVER_SUCCESS;
}

static void destroy_if_unused(struct driver_object *physical)
{
    if (!physical->references && !physical->mappings)
        destroy(physical);
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    CALL;
    struct driver_object *physical = find(PHYSICAL, handle);
    REQUIRE(physical && physical->references);
    physical->references--;
    destroy_if_unused(physical);
    return DRIVER_SUCCESS;
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *out, void *address)
{
    CALL;
    const struct driver_object *mapping = find_around(MAPPING, (uintptr_t)address);
    REQUIRE(mapping);
    mapping->physical->references++;
    *out = mapping->physical->key;
    return DRIVER_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *out, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags)
{
    CALL_IF_SUPPORTED;
    REQUIRE(is_whole(size) && alignment <= GRANULE && hint % GRANULE == 0 && !flags);
    create(RESERVATION, *out = new_addresses(size), NULL)->size = size;
    return DRIVER_SUCCESS;
}

static uint64_t mapped_within(uint64_t start, uint64_t size)
{
    uint64_t mapped = 0;
    for (uint64_t at = start; at < start + size; at += GRANULE)
        mapped += find_around(MAPPING, at) ? GRANULE : 0;
    return mapped;
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size)
{
    CALL;
    struct driver_object *reservation = find(RESERVATION, address);
    REQUIRE(reservation && reservation->size == size && !mapped_within(address, size));
    destroy(reservation);
    return DRIVER_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags)
{
    CALL;
    struct driver_object *physical = find(PHYSICAL, handle), *reservation = find_around(RESERVATION, address);
    REQUIRE(physical && physical->references && size == physical->size && !offset && !flags);
    REQUIRE(reservation && address + size <= reservation->key + reservation->size && address % GRANULE == 0);
    REQUIRE(!mapped_within(address, size));
    struct driver_object *mapping = create(MAPPING, address, NULL);
    mapping->size = size;
    mapping->physical = physical;
    physical->mappings++;
    return DRIVER_SUCCESS;
}

static bool is_whole_mappings(uint64_t start, uint64_t size)
{
    uint64_t at = start;
    while (at < start + size && find(MAPPING, at))
        at += find(MAPPING, at)->size;
    return size && at == start + size;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *access, size_t count)
{
    CALL;
    REQUIRE(is_whole_mappings(address, size) && count && access->location.type == LOCATION_DEVICE);
    unsigned accessors = 0;
    for (size_t i = 0; i < count; i++) {
        REQUIRE(access[i].location.id >= 0 && access[i].location.id < device_count);
        accessors |= (unsigned)(access[i].flags == ACCESS_READ_WRITE) << access[i].location.id;
    }
    for (uint64_t at = address; at < address + size; at += find(MAPPING, at)->size)
        find(MAPPING, at)->accessors |= accessors;
    return DRIVER_SUCCESS;
}

bool test_driver_reaches(int device, uint64_t address, uint64_t size)
{
    LOCKED;
    const struct driver_object *found = find_around(MEMORY, address);
    if (found)
        return found->device == device && address + size <= found->key + found->size;
    for (uint64_t at = address; at < address + size; at = found->key + found->size)
        if (!(found = find_around(MAPPING, at)) || !(found->accessors >> device & 1))
            return false;
    return true;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size)
{
    announce_release(address, size);
    CALL;
    REQUIRE(is_whole_mappings(address, size));
    for (uint64_t at = address; at < address + size;) {
        struct driver_object *mapping = find(MAPPING, at), *physical = mapping->physical;
        at += mapping->size;
        destroy(mapping);
        physical->mappings--;
        destroy_if_unused(physical);
    }
    return DRIVER_SUCCESS;
}
