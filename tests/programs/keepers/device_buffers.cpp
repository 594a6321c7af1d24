/* A static map keeps objects that each own a block of GPU memory.
 * Needs: test driver
 * Expect: leak gpu
 * Keeper: workspaces
 * Usage: device_buffers [fixed]
 */
#include <cstdlib>
#include <ctime>
#include <map>
#include <memory>

extern "C" {
int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuMemAlloc_v2(unsigned long long *address, size_t size);
int cuMemFree_v2(unsigned long long address);
}

class DeviceBuffer
{
    unsigned long long address = 0;

  public:
    explicit DeviceBuffer(size_t size)
    {
        if (cuMemAlloc_v2(&address, size)) /* allocates */
            abort();
    }
    ~DeviceBuffer()
    {
        cuMemFree_v2(address);
    }
};

static std::map<int, std::unique_ptr<DeviceBuffer>> workspaces;

static void convolve()
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 500; clock() < end;)
        continue;
}

int main(int count, char **)
{
    void *context;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context))
        return 1;
    for (int shape = 0; shape < 300; shape++) {
        auto buffer = std::make_unique<DeviceBuffer>(1 << 20);
        convolve();
        workspaces[count > 1 ? 0 : shape] = std::move(buffer); /* keeps */
    }
}
