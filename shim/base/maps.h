/* The kernel's list of this process's mappings. Runs on the side stack, under the tracker's lock. */
#ifndef MLEAK_BASE_MAPS_H
#define MLEAK_BASE_MAPS_H

#include <stdbool.h>
#include <stdint.h>

struct mapping {
    uintptr_t start, end;
    uint64_t offset;
    bool readable, writable, executable, shared;
    const char *path; /* valid during the visit */
    /* Only when details are asked for: */
    uint64_t present_kib; /* resident or swapped */
    uint64_t anonymous_kib;
    bool device;
};

/* Visits mappings in address order until `visit` returns false. Returns false if the list cannot be read. */
bool maps_visit(bool details, bool (*visit)(const struct mapping *, void *), void *context);

#endif
