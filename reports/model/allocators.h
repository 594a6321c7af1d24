/* What is known of each implementation of malloc. */
#ifndef MLEAK_MODEL_ALLOCATORS_H
#define MLEAK_MODEL_ALLOCATORS_H

#include "capture/codes.h"
#include "reports/model/cause.h"

struct heap_allocator {
    const char *name;
    enum cause waste; /* why it would keep more and more freed memory */
};

/* By enum mleak_allocator. */
extern const struct heap_allocator heap_allocators[];

#endif
