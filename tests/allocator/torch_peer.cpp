// PyTorch's real CUDA allocator behind the few C functions that the benchmarks call.
#include <c10/cuda/CUDACachingAllocator.h>

namespace cache = c10::cuda::CUDACachingAllocator;

namespace c10::cuda::_internal
{
void setHasPrimaryContext(bool (*ask)(DeviceIndex));
}

extern "C" void peer_start()
{
    // libtorch_cuda.so would do this.
    c10::cuda::_internal::setHasPrimaryContext([](c10::DeviceIndex) { return true; });
    cache::init(c10::cuda::device_count());
}

extern "C" void *peer_allocate(size_t size, cudaStream_t stream)
{
    try {
        return cache::raw_alloc_with_stream(size, stream);
    } catch (const c10::OutOfMemoryError &) {
        return nullptr;
    }
}

extern "C" void peer_free(void *block)
{
    cache::raw_delete(block);
}

extern "C" void peer_record_stream(void *block, cudaStream_t stream)
{
    c10::DataPtr borrowed(block, block, cache::get()->raw_deleter(), c10::Device(c10::kCUDA, 0));
    cache::recordStream(borrowed, c10::cuda::getStreamFromExternal(stream, 0));
    borrowed.release_context();
}
