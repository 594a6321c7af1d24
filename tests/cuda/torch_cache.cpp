// PyTorch's real CUDA allocator, as a library that Python loads privately, as it loads PyTorch.
#include <c10/cuda/CUDACachingAllocator.h>

namespace cache = c10::cuda::CUDACachingAllocator;

extern "C" void cache_start()
{
    cache::init(c10::cuda::device_count());
}

extern "C" void *cache_allocate(size_t size)
{
    try {
        return cache::raw_alloc(size);
    } catch (const c10::OutOfMemoryError &) {
        return nullptr;
    }
}

extern "C" void cache_free(void *block)
{
    cache::raw_delete(block);
}

// PyTorch's own figures, in the order of the report's.
extern "C" void cache_statistics(int64_t *figures)
{
    auto statistics = cache::getDeviceStats(0);
    figures[0] = statistics.allocation[0].allocated;
    figures[1] = statistics.allocated_bytes[0].peak;
    figures[2] = statistics.reserved_bytes[0].peak;
}
