/* cuGetProcAddress. Its list of versions is written apart from the shim's, so that each checks the other. */
#include "tests/cuda/driver/state.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ANSWERS = 1024 };

/* Oldest first. The last is for an API that does not exist yet. */
static const struct {
    const char *name;
    int since, suffix;
} revisions[] = {{"cuMemAlloc", 3020, 2},
                 {"cuMemAllocPitch", 3020, 2},
                 {"cuMemFree", 3020, 2},
                 {"cuMemAllocHost", 3020, 2},
                 {"cuMemGetInfo", 3020, 2},
                 {"cuMemGetAddressRange", 3020, 2},
                 {"cuDeviceTotalMem", 3020, 2},
                 {"cuArrayCreate", 3020, 2},
                 {"cuArray3DCreate", 3020, 2},
                 {"cuCtxCreate", 3020, 2},
                 {"cuCtxDestroy", 4000, 2},
                 {"cuStreamDestroy", 4000, 2},
                 {"cuEventDestroy", 4000, 2},
                 {"cuMemHostRegister", 6050, 2},
                 {"cuStreamBeginCapture", 10010, 2},
                 {"cuIpcOpenMemHandle", 11000, 2},
                 {"cuDevicePrimaryCtxRelease", 11000, 2},
                 {"cuDevicePrimaryCtxReset", 11000, 2},
                 {"cuCtxCreate", 11040, 3},
                 {"cuGetProcAddress", 12000, 2},
                 {"cuCtxCreate", 12050, 4},
                 {"cuEventCreate", 99000, 99}};

static struct answer {
    char name[64];
    void **slot, *value;
} answers[MOST_ANSWERS];

static size_t answer_count;

CUresult cuMemAlloc(unsigned *out, unsigned size);
CUresult cuEventCreate_v99(unsigned flags, CUevent *out);

/* The form with 32-bit addresses. */
CUresult cuMemAlloc(unsigned *out, unsigned size)
{
    *out = size;
    return DRIVER_SUCCESS;
}

CUresult cuEventCreate_v99(unsigned flags, CUevent *out)
{
    return cuEventCreate(out, flags);
}

static void *own_symbol(const char *name, int suffix, const char *ending)
{
    char symbol[128];
    if (suffix)
        snprintf(symbol, sizeof symbol, "%s_v%d%s", name, suffix, ending);
    else
        snprintf(symbol, sizeof symbol, "%s%s", name, ending);
    void *found = name[0] ? dlsym(dlopen(DRIVER_SONAME, RTLD_NOW | RTLD_NOLOAD), symbol) : NULL;
    dlerror();
    return found;
}

/* An interposer changes an answer after it is given, so each is read back at the next call. */
static void read_last_answer(void)
{
    struct answer *last = answer_count ? &answers[answer_count - 1] : NULL;
    if (last && last->slot)
        last->value = *last->slot, last->slot = NULL;
}

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
    CALL_ANY_TIME;
    REQUIRE(flags <= LOOKUP_PER_THREAD);
    int suffix = 0;
    for (size_t i = 0; i < sizeof revisions / sizeof *revisions; i++)
        if (revisions[i].since <= version && strcmp(revisions[i].name, name) == 0)
            suffix = revisions[i].suffix;
    if (setting("TEST_DRIVER_ANSWERS", 0))
        read_last_answer();
    *function = flags == LOOKUP_PER_THREAD ? own_symbol(name, suffix, "_ptsz") : NULL;
    if (!*function)
        *function = own_symbol(name, suffix, "");
    if (status)
        *status = !*function;
    if (!flags && answer_count < MOST_ANSWERS) {
        snprintf(answers[answer_count].name, sizeof answers->name, "%s", name);
        answers[answer_count++].slot = function;
    }
    return DRIVER_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{
    return cuGetProcAddress_v2(name, function, version, flags, NULL);
}

void *test_driver_answer(const char *name)
{
    LOCKED;
    for (size_t i = 0; i < answer_count; i++)
        if (strcmp(answers[i].name, name) == 0)
            return answers[i].value;
    return NULL;
}
