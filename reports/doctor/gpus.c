#include "reports/doctor/gpus.h"

#include "common/cuda_types.h"

#include <dlfcn.h>
#include <glib.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_WAIT_SECONDS = 60 };

struct driver {
#define X(symbol, parameters) CUresult(*symbol) parameters;
    DEVICE_QUERIES(X)
    X(cuInit, (unsigned flags))
#undef X
};

#define ASK(symbol, ...) (driver->symbol ? driver->symbol(__VA_ARGS__) : DRIVER_NOT_FOUND)

static void describe(const struct driver *driver, int ordinal, struct gpu *gpu)
{
    CUdevice device = ordinal;
    int major = 0, minor = 0;
    ASK(cuDeviceGet, &device, ordinal);
    ASK(cuDeviceGetName, gpu->name, sizeof gpu->name - 1, device);
    ASK(cuDeviceGetAttribute, &major, ATTRIBUTE_MAJOR, device);
    ASK(cuDeviceGetAttribute, &minor, ATTRIBUTE_MINOR, device);
    ASK(cuDeviceTotalMem_v2, &gpu->memory, device);
    gpu->capability = major * 10 + minor;
}

static void question(const struct driver *driver, struct gpus *gpus)
{
    ASK(cuDriverGetVersion, &gpus->version);
    gpus->result = ASK(cuInit, 0);
    if (gpus->result == DRIVER_SUCCESS)
        gpus->result = ASK(cuDeviceGetCount, &gpus->count);
    gpus->count = CLAMP(gpus->count, 0, MOST_GPUS);
    for (int ordinal = 0; ordinal < gpus->count; ordinal++)
        describe(driver, ordinal, &gpus->each[ordinal]);
    gpus->state = DRIVER_ANSWERED;
}

static void load_and_question(struct gpus *gpus)
{
    const struct link_map *library;
    void *handle = dlopen(DRIVER_SONAME, RTLD_NOW);
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &library) != 0) {
        g_strlcpy(gpus->path, dlerror(), sizeof gpus->path);
        gpus->state = DRIVER_ABSENT;
        return;
    }
    g_strlcpy(gpus->path, library->l_name, sizeof gpus->path);
    struct driver driver;
#define X(symbol, parameters) driver.symbol = (__typeof__(driver.symbol))dlsym(handle, #symbol);
    DEVICE_QUERIES(X)
    X(cuInit, ())
#undef X
    question(&driver, gpus);
}

struct gpus *ask_driver(bool all)
{
    struct gpus *answer = g_new0(struct gpus, 1);
    struct gpus *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    answer->state = DRIVER_DIED;
    if (shared == MAP_FAILED)
        return answer;
    *shared = *answer;
    g_strlcpy(shared->path, DRIVER_SONAME, sizeof shared->path);
    pid_t child = fork();
    if (child == 0) {
        alarm(LONGEST_WAIT_SECONDS);
        if (all)
            g_unsetenv("CUDA_VISIBLE_DEVICES");
        load_and_question(shared);
        _exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    *answer = *shared;
    munmap(shared, sizeof *shared);
    return answer;
}
