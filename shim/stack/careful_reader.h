/* Reads the interpreter's objects through the kernel. Other threads may be changing them, and what they unmap
 * is then an error and not a crash. Callers hold the tracker's lock. */
#ifndef MLEAK_STACK_CAREFUL_READER_H
#define MLEAK_STACK_CAREFUL_READER_H

#include "cpython/objects.h"

/* Runs `work` on the side stack, unless this process's memory or its Python's objects cannot be read. */
void read_carefully(void (*work)(const struct cpython *reader, void *argument), void *argument);

#endif
