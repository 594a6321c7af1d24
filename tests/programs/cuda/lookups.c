/* Usage: lookups SCENARIO. Exits with 0 if look-ups behave as they do without the shim. */
#include "common.h"

#include <dlfcn.h>

#define EXPECT(condition) CHECK(!(condition))

static bool is_wrapper(void *function)
{
    Dl_info info;
    return dladdr(function, &info) && strstr(info.dli_fname, "libmleak.so");
}

static void without_a_driver(void)
{
    void *handles[] = {RTLD_DEFAULT, dlopen(NULL, RTLD_NOW), dlopen("libm.so.6", RTLD_NOW)};
    for (size_t i = 0; i < 3; i++) {
        EXPECT(!dlsym(handles[i], "cuMemAlloc_v2") && strstr(dlerror(), "cuMemAlloc_v2"));
        EXPECT(dlsym(handles[i], "puts") && !dlerror());
    }
    EXPECT(!dlopen(DRIVER_SONAME, RTLD_NOW | RTLD_NOLOAD));
}

static void with_a_driver(void *driver, __typeof__(&cuGetProcAddress_v2) look_up)
{
    void *function = &function;
    unsigned status;
    EXPECT(is_wrapper(dlsym(driver, "cuMemAlloc_v2")) && !dlerror());
    EXPECT(!is_wrapper(dlsym(driver, "cuMemAlloc")) && !is_wrapper(dlsym(driver, "cuGetExportTable")));
    EXPECT(!dlsym(driver, "cuLinkDestroy") && dlerror());
    EXPECT(look_up("cuLinkDestroy", &function, 12000, 0, &status) == DRIVER_SUCCESS && !function && status);
    EXPECT(look_up("", &function, 0, 0, NULL) == DRIVER_SUCCESS && !function);
    EXPECT(look_up("cuMemAlloc", &function, 2000, 0, NULL) == DRIVER_SUCCESS && !is_wrapper(function));
    EXPECT(look_up("cuMemAlloc", &function, 99000, 0, NULL) == DRIVER_SUCCESS && is_wrapper(function));
    /* Each form must get its own arguments through. */
    CUcontext context;
    CHECK(((__typeof__(&cuInit))dlsym(driver, "cuInit"))(0));
    CHECK(look_up("cuCtxCreate", &function, 11030, 0, NULL) ||
          ((__typeof__(&cuCtxCreate_v2))function)(&context, 0, 1));
    CHECK(look_up("cuCtxCreate", &function, 12040, 0, NULL) ||
          ((__typeof__(&cuCtxCreate_v3))function)(&context, NULL, 0, 0, 1));
    CHECK(look_up("cuCtxCreate", &function, 13000, 0, NULL) ||
          ((__typeof__(&cuCtxCreate_v4))function)(&context, NULL, 0, 1));
    for (int i = 0; i < 10; i++) {
        dlclose(driver);
        EXPECT(is_wrapper(dlsym(driver = dlopen(DRIVER_SONAME, RTLD_NOW), "cuMemAlloc_v2")));
    }
}

int main(int count, char **arguments)
{
    if (is(arguments[count - 1], "absent")) {
        without_a_driver();
        return 0;
    }
    void *driver = dlopen(DRIVER_SONAME, RTLD_NOW), *function;
    __typeof__(&cuGetProcAddress_v2) look_up = dlsym(driver, "cuGetProcAddress_v2");
    if (is(arguments[count - 1], "future"))
        EXPECT(look_up("cuEventCreate", &function, 99000, 0, NULL) == DRIVER_SUCCESS &&
               !is_wrapper(function));
    else
        with_a_driver(driver, look_up);
    return 0;
}
