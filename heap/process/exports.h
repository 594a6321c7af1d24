/* What a loaded program or library exports. Its tables are read in memory, so its file may be gone, or in
 * another container. */
#ifndef MLEAK_HEAP_PROCESS_EXPORTS_H
#define MLEAK_HEAP_PROCESS_EXPORTS_H

#include "heap/process/images.h"

/* The address of a function or variable that the image defines, or 0. */
uintptr_t image_export(struct memory *memory, const struct image *image, const char *name);

#endif
