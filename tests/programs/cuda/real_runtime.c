/* Prints the functions, among its arguments, for which the real runtime was given the shim's wrappers. */
#include "common.h"

#include <dlfcn.h>

int cudaGetDeviceCount(int *count);

int main(int count, char **arguments)
{
    int devices;
    cudaGetDeviceCount(&devices); /* fails at the driver's private interface, after the look-ups */
    void *(*answer)(const char *) = dlsym(dlopen(DRIVER_SONAME, RTLD_NOW), "test_driver_answer");
    for (int i = 1; i < count; i++) {
        Dl_info info;
        if (dladdr(answer(arguments[i]), &info) && strstr(info.dli_fname, "libmleak.so"))
            puts(arguments[i]);
    }
    return 0;
}
