/* What the CUDA driver says of this machine. It is asked in a child, since a broken one may crash or hang. */
#ifndef MLEAK_DOCTOR_GPUS_H
#define MLEAK_DOCTOR_GPUS_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum { MOST_GPUS = 64 };

enum driver_state { DRIVER_ABSENT, DRIVER_DIED, DRIVER_ANSWERED };

struct gpus {
    enum driver_state state;
    char path[PATH_MAX]; /* or, if it is absent, the loader's error */
    int version;         /* 12040 for 12.4 */
    unsigned result;     /* of cuInit */
    int count;
    struct gpu {
        char name[128];
        int capability; /* 86 for 8.6 */
        size_t memory;
    } each[MOST_GPUS];
};

/* With `all`, as if CUDA_VISIBLE_DEVICES were unset. The caller frees the result. */
struct gpus *ask_driver(bool all);

#endif
