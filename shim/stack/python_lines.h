#ifndef MLEAK_STACK_PYTHON_LINES_H
#define MLEAK_STACK_PYTHON_LINES_H

#include <stddef.h>
#include <stdint.h>

/* The line of the instruction `offset` bytes into a code object, from its line table. An instruction that
 * has no line gets the one before it. */
int python_line(unsigned version, const uint8_t *table, size_t length, int first_line, long offset);

#endif
