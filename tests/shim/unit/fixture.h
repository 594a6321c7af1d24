/* A fresh capture for each test, and a kernel whose clocks move only when the test says so. */
#ifndef MLEAK_TESTS_SHIM_FIXTURE_H
#define MLEAK_TESTS_SHIM_FIXTURE_H

#include "shim/base/thread.h"
#include "shim/writer/writer.h"
#include "tests/unit.h"

#define MILLISECOND ((uint64_t)1000000)
#define SECOND (1000 * MILLISECOND)

enum { CAPTURE_LIMIT = 1 << 20, MIB = 1 << 20 };

extern struct fake_kernel {
    uint64_t wall_ns, user_ns, system_ns, sleeps, faults;
} kernel;

extern char capture_folder[];

int set_up(void **state);
int tear_down(void **state);

#define WITH_CAPTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

/* The process runs for this long. */
void compute(uint64_t ns);

/* A site that has no stack, and is no other's twin. */
struct mleak_site *new_site(enum mleak_resource resource);

/* Appends records until there is no room for another. */
void fill_capture(void);

/* The same numbers in every run. */
uint32_t random_below(uint32_t bound);

#endif
