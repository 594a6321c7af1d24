// Calls PyTorch's hooks with the C++ types that PyTorch gives them.
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <stdexcept>

using Pool = std::pair<unsigned long long, unsigned long long>;

extern "C" {
void *mleak_torch_allocate(size_t size, int device, void *stream);
void mleak_torch_free(void *block, size_t size, int device, void *stream);
void mleak_torch_record_stream(void *block, void *stream);
void mleak_torch_empty_cache();
void mleak_torch_begin_pool(int device, Pool pool, std::function<bool(void *)> filter);
void mleak_torch_end_pool(int device, Pool pool);
void mleak_torch_release_pool(int device, Pool pool);
bool test_driver_reaches(int device, void *address, uint64_t size);
}

int main()
{
    void *first = mleak_torch_allocate(0, 0, nullptr), *second = mleak_torch_allocate(100, 1, nullptr);
    assert(test_driver_reaches(1, first, 1) && test_driver_reaches(0, second, 100));
    mleak_torch_record_stream(second, nullptr);
    mleak_torch_record_stream(&first, nullptr);

    mleak_torch_begin_pool(1, {7, 8}, [](void *) { return true; });
    mleak_torch_free(second, 100, 1, nullptr);
    mleak_torch_empty_cache();
    mleak_torch_end_pool(1, {7, 8});
    mleak_torch_free(second, 100, 1, nullptr);
    mleak_torch_empty_cache();
    assert(test_driver_reaches(1, second, 100));
    mleak_torch_release_pool(1, {7, 8});
    mleak_torch_empty_cache();
    assert(!test_driver_reaches(1, second, 100));

    try {
        mleak_torch_allocate(size_t{1} << 40, 1, nullptr);
    } catch (const std::runtime_error &error) {
        std::puts(error.what());
    }
}
