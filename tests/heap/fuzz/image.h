/* A job's memory at a snapshot, kept in a folder. */
#ifndef MLEAK_TESTS_HEAP_FUZZ_IMAGE_H
#define MLEAK_TESTS_HEAP_FUZZ_IMAGE_H

#include "heap/process/memory.h"

struct image {
    int fd; /* its offsets are addresses */
    char *maps;
    uintptr_t request;
};

/* Both end the process if they fail. */
void image_save(const struct image *image, const char *folder);
struct image image_load(const char *folder);

#endif
