#include "reports/model/allocators.h"

const struct heap_allocator heap_allocators[] = {
    [MLEAK_GLIBC] = {"glibc", CAUSE_HEAP_HOLES},
    [MLEAK_JEMALLOC] = {"jemalloc", CAUSE_ALLOCATOR_RETENTION},
    [MLEAK_TCMALLOC] = {"tcmalloc", CAUSE_ALLOCATOR_RETENTION},
    [MLEAK_OTHER_ALLOCATOR] = {"other", CAUSE_ALLOCATOR_RETENTION},
};
