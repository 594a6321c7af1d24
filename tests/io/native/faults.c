/*
 * Runs each scenario once for every allocation and system call that it makes, failing that one. Whatever
 * happens, no memory or descriptor may be left, and success may be claimed only if the result is right.
 */
#include "faults.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *scheme;
enum mleak_io_compression compression;

static long calls_until_fault; /* 0 while none is wanted */
static int fault;              /* EINTR strikes only the calls that can really give it */
static bool has_struck;

static bool strikes(bool can_be_interrupted)
{
    if (!calls_until_fault || (fault == EINTR && !can_be_interrupted) || --calls_until_fault)
        return false;
    has_struck = true;
    errno = fault;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker and the sanitizer choose these names
#define WRAPPER(name, type, failure, interruptible, parameters, arguments)   \
    type __real_##name parameters;                                           \
    type __wrap_##name parameters;                                           \
    type __wrap_##name parameters                                            \
    {                                                                        \
        return strikes(interruptible) ? (failure) : __real_##name arguments; \
    }
#define WRAP(name, type, failure, parameters, arguments) \
    WRAPPER(name, type, failure, false, parameters, arguments)
#define WRAP_SLOW(name, type, parameters, arguments) WRAPPER(name, type, -1, true, parameters, arguments)
/* Linux releases the descriptor even when close fails. */
#define WRAP_CLOSE(name, parameter)         \
    int __real_##name(parameter);           \
    int __wrap_##name(parameter);           \
    int __wrap_##name(parameter a)          \
    {                                       \
        int result = __real_##name(a);      \
        return strikes(true) ? -1 : result; \
    }

// clang-format off
WRAP_SLOW(open, int, (const char *a, int b, mode_t c), (a, b, c))
WRAP_SLOW(read, ssize_t, (int a, void *b, size_t c), (a, b, c))
WRAP_SLOW(pread, ssize_t, (int a, void *b, size_t c, off_t d), (a, b, c, d))
WRAP_SLOW(write, ssize_t, (int a, const void *b, size_t c), (a, b, c))
WRAP_SLOW(pwrite, ssize_t, (int a, const void *b, size_t c, off_t d), (a, b, c, d))
WRAP_SLOW(copy_file_range, ssize_t, (int a, off_t *b, int c, off_t *d, size_t e, unsigned f), (a, b, c, d, e, f))
WRAP_SLOW(fsync, int, (int a), (a))
WRAP_SLOW(ftruncate, int, (int a, off_t b), (a, b))
WRAP_CLOSE(close, int)
WRAP_CLOSE(closedir, DIR *)
WRAP(openat, int, -1, (int a, const char *b, int c, mode_t d), (a, b, c, d))
WRAP(lseek, off_t, -1, (int a, off_t b, int c), (a, b, c))
WRAP(stat, int, -1, (const char *a, struct stat *b), (a, b))
WRAP(lstat, int, -1, (const char *a, struct stat *b), (a, b))
WRAP(fstat, int, -1, (int a, struct stat *b), (a, b))
WRAP(fstatat, int, -1, (int a, const char *b, struct stat *c, int d), (a, b, c, d))
WRAP(access, int, -1, (const char *a, int b), (a, b))
WRAP(faccessat, int, -1, (int a, const char *b, int c, int d), (a, b, c, d))
WRAP(readlink, ssize_t, -1, (const char *a, char *b, size_t c), (a, b, c))
WRAP(fchmod, int, -1, (int a, mode_t b), (a, b))
WRAP(mkdir, int, -1, (const char *a, mode_t b), (a, b))
WRAP(unlink, int, -1, (const char *a), (a))
WRAP(unlinkat, int, -1, (int a, const char *b, int c), (a, b, c))
WRAP(rename, int, -1, (const char *a, const char *b), (a, b))
WRAP(renameat, int, -1, (int a, const char *b, int c, const char *d), (a, b, c, d))
WRAP(renameat2, int, -1, (int a, const char *b, int c, const char *d, unsigned e), (a, b, c, d, e))
WRAP(opendir, DIR *, NULL, (const char *a), (a))
WRAP(fdopendir, DIR *, NULL, (int a), (a))
WRAP(readdir, struct dirent *, NULL, (DIR *a), (a))
WRAP(strndup, char *, NULL, (const char *a, size_t b), (a, b))

/* Defined and not wrapped, so that the allocations of zstd and the C library fail too. */
#define INTERPOSE(name, parameters, arguments)                                                         \
    void *__interceptor_##name parameters;                                                             \
    __attribute__((visibility("default"), no_sanitize("address", "undefined"))) void *name parameters; \
    void *name parameters                                                                              \
    {                                                                                                  \
        return calls_until_fault && strikes(false) ? NULL : __interceptor_##name arguments;            \
    }
INTERPOSE(malloc, (size_t a), (a))
INTERPOSE(calloc, (size_t a, size_t b), (a, b))
INTERPOSE(realloc, (void *a, size_t b), (a, b))

size_t __sanitizer_get_current_allocated_bytes(void);
// clang-format on
// NOLINTEND(bugprone-reserved-identifier)

static void run(const struct scenario *scenario, long call)
{
    size_t allocated = __sanitizer_get_current_allocated_bytes();
    int descriptors = open_descriptors();
    REQUIRE(!mleak_io_mkdir("top", false, NULL));
    scenario->prepare();
    struct mleak_io_error error = {0};
    has_struck = false;
    calls_until_fault = call;
    mleak_io_code code = scenario->act(&error);
    calls_until_fault = 0;
    REQUIRE(!code || (has_struck && fault != EINTR && error.code == code && *error.message));
    scenario->check(!code);
    REQUIRE(!mleak_io_rmtree("top", NULL) && !mleak_io_rmtree("ram://", NULL));
    REQUIRE(open_descriptors() == descriptors && mleak_io_memory() == 0);
    REQUIRE(!call || __sanitizer_get_current_allocated_bytes() == allocated);
}

static long run_with_each_fault(const struct scenario *scenario)
{
    static const int faults[] = {EIO, EINTR};
    long struck = 0;
    fprintf(stderr, "%s, in %stop, with compression %d\n", scenario->name, scheme, compression);
    run(scenario, 0); /* the C library keeps some things after their first use */
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        fault = faults[i];
        for (long call = 1; run(scenario, call), has_struck; call++)
            struck++;
    }
    REQUIRE(struck > 0);
    return struck;
}

int main(void)
{
    static const char *const schemes[] = {"", "ram://"};
    long struck = 0;
    enter_scratch_folder();
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
        for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++) {
            scheme = schemes[i];
            enum mleak_io_compression last = scenario->uses_compression ? MLEAK_IO_ZSTD : MLEAK_IO_PLAIN;
            for (compression = MLEAK_IO_PLAIN; compression <= last; compression++)
                struck += run_with_each_fault(scenario);
        }
    printf("%ld faults\n", struck);
    return 0;
}
