/* The static variables of one image, from its file. */
#ifndef MLEAK_HEAP_PROCESS_VARIABLES_H
#define MLEAK_HEAP_PROCESS_VARIABLES_H

#include "heap/process/images.h"
#include "heap/process/symbols.h"

struct variables;

/* Never NULL. There are none if the file is gone, or is no longer the one that was loaded. */
struct variables *variables_open(const struct image *image);
void variables_close(struct variables *variables);

bool variables_at(struct variables *variables, uintptr_t address, struct variable *variable);

#endif
