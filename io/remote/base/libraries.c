#include "io/remote/base/libraries.h"

#include "common/beside.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

struct libraries lib;

struct function {
    const char *name;
    size_t offset;
};

#define DESCRIBE(name) {MLEAK_BUNDLE_PREFIX #name, offsetof(struct libraries, name)},
#define FUNCTIONS(list) ((const struct function[]){list(DESCRIBE){NULL, 0}})

static const struct library {
    const char *files[4];
    const char *package;
    const struct function *functions;
} needed[] = {
    {{"libcurl.so.4", "libcurl-gnutls.so.4"}, "libcurl", FUNCTIONS(CURL_FUNCTIONS)},
    {{"libexpat.so.1"}, "Expat", FUNCTIONS(EXPAT_FUNCTIONS)},
    {{"libjansson.so.4"}, "Jansson", FUNCTIONS(JANSSON_FUNCTIONS)},
    {{"libcrypto.so.3", "libcrypto.so.1.1"}, "OpenSSL", FUNCTIONS(CRYPTO_FUNCTIONS)},
};

static char problem[512];

/* A bundled library is opened by its path first, since behind a sanitizer's dlopen our search path is lost.
 */
static void *open_library(const char *file)
{
    char name[NAME_MAX], beside[PATH_MAX];
    snprintf(name, sizeof name, MLEAK_BUNDLE_PREFIX "%s", file);
    return dlopen(MLEAK_BUNDLE_PREFIX[0] && path_beside(name, beside) ? beside : name, RTLD_NOW | RTLD_LOCAL);
}

static bool load(const struct library *library)
{
    void *handle = NULL;
    for (const char *const *file = library->files; *file && !handle; file++) {
        handle = open_library(*file);
        if (!handle && file == library->files)
            snprintf(problem, sizeof problem, "remote stores need %s; install %s (%s)", library->package,
                     MLEAK_BUNDLE_PREFIX[0] ? "mleak again" : "it", dlerror());
    }
    if (!handle)
        return false;
    for (const struct function *function = library->functions; function->name; function++) {
        void *address = dlsym(handle, function->name);
        if (!address) {
            snprintf(problem, sizeof problem, "remote stores need a newer %s, which has %s", library->package,
                     function->name);
            return false;
        }
        memcpy((char *)&lib + function->offset, &address, sizeof address);
    }
    problem[0] = '\0';
    return true;
}

static void load_all(void)
{
    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++)
        if (!load(&needed[i]))
            return;
    CURLcode code = lib.curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK)
        snprintf(problem, sizeof problem, "libcurl did not start: %s", lib.curl_easy_strerror(code));
}

const char *load_libraries(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_all);
    return problem[0] ? problem : NULL;
}
