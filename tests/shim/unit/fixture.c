#include "tests/shim/unit/fixture.h"

#include "shim/base/options.h"
#include "shim/base/pages.h"
#include "shim/base/side_stack.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#define FOLDER_TEMPLATE "capture-XXXXXX"

struct fake_kernel kernel;
char capture_folder[] = FOLDER_TEMPLATE;

static uint64_t seed;

int clock_gettime(clockid_t clock, struct timespec *time)
{
    uint64_t now = clock == CLOCK_THREAD_CPUTIME_ID ? kernel.user_ns + kernel.system_ns : kernel.wall_ns;
    *time = (struct timespec){(time_t)(now / SECOND), (long)(now % SECOND)};
    return 0;
}

static struct timeval timeval_of(uint64_t ns)
{
    return (struct timeval){(time_t)(ns / SECOND), (long)(ns % SECOND / 1000)};
}

int getrusage(__rusage_who_t whose, struct rusage *usage)
{
    (void)whose;
    *usage = (struct rusage){timeval_of(kernel.user_ns), timeval_of(kernel.system_ns),
                             .ru_minflt = (long)kernel.faults, .ru_nvcsw = (long)kernel.sleeps};
    return 0;
}

int set_up(void **state)
{
    (void)state;
    kernel = (struct fake_kernel){.wall_ns = SECOND};
    options = (struct options){.floor_bytes = MIB, .max_capture = CAPTURE_LIMIT};
    seed = 0;
    vectors_release();
    memcpy(capture_folder, FOLDER_TEMPLATE, sizeof FOLDER_TEMPLATE);
    bool ready =
        mkdtemp(capture_folder) && side_stack_start() && capture_create(capture_folder, CAPTURE_LIMIT);
    kernel.wall_ns++; /* so that a second capture gets another name */
    return ready ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file, (void)kind, (void)place;
    return remove(path);
}

int tear_down(void **state)
{
    (void)state;
    return nftw(capture_folder, remove_entry, 4, FTW_DEPTH);
}

void compute(uint64_t ns)
{
    kernel.wall_ns += ns;
    kernel.user_ns += ns;
}

struct mleak_site *new_site(enum mleak_resource resource)
{
    struct mleak_site site = {.resource = (uint16_t)resource};
    mleak_ref ref = capture_append(MLEAK_RECORD_SITE, &site, sizeof site, sizeof site);
    assert_true(ref);
    return RECORD(site, ref);
}

void fill_capture(void)
{
    const struct mleak_history empty = {0};
    while (capture_append(MLEAK_RECORD_HISTORY, &empty, sizeof empty, sizeof empty))
        continue;
}

uint32_t random_below(uint32_t bound)
{
    return (uint32_t)(mleak_mix(1, mleak_mix(0, ++seed)) % bound);
}
