/* The programs and libraries that a process has loaded, from their headers in its memory. */
#ifndef MLEAK_HEAP_PROCESS_IMAGES_H
#define MLEAK_HEAP_PROCESS_IMAGES_H

#include "heap/process/memory.h"
#include "heap/process/ranges.h"

struct image {
    uintptr_t start, end;
    uintptr_t bias; /* added to the addresses in its file */
    const char *path;
    const char *root;   /* under which that path is to be found here */
    uintptr_t dynamic;  /* its dynamic section, or 0 */
    struct range relro; /* what the loader relocates and then protects */
    GArray *data;       /* ranges that stay writable after relocation */
    unsigned char build_id[64];
    size_t build_id_size;
};

/* Returns images, as ranges. */
GArray *images_find(struct memory *memory);

/* Visits each word of its data that is not 0, until `visit` returns false or reads expire. Returns false if
 * either did. */
bool image_visit_words(struct memory *memory, const struct image *image,
                       bool (*visit)(uintptr_t address, uintptr_t word, void *), void *context);

#endif
