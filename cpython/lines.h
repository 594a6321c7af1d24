#ifndef MLEAK_CPYTHON_LINES_H
#define MLEAK_CPYTHON_LINES_H

#include "cpython/objects.h"

/* A place in a code object's line table. */
struct line_cursor {
    size_t at;
    long covered; /* bytes of code before it */
    int line;
};

struct line_cursor cpython_first_line(const struct cpython *python, uintptr_t code);

/* Moves on to the line of the instruction `offset` bytes into the code; it cannot move back. An instruction
 * that has no line gets the one before it. */
void cpython_seek_line(const struct cpython *python, uintptr_t code, long offset, struct line_cursor *cursor);

#endif
