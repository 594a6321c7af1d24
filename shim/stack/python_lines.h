#ifndef MLEAK_STACK_PYTHON_LINES_H
#define MLEAK_STACK_PYTHON_LINES_H

#include <stddef.h>
#include <stdint.h>

/* A place in a line table. The start is all zeros but for the code's first line. */
struct line_cursor {
    size_t at;
    long covered; /* bytes of code before it */
    int line;
};

/* Moves on to the line of the instruction `offset` bytes into a code object; it cannot move back. An
 * instruction that has no line gets the one before it. */
void python_seek_line(unsigned version, const uint8_t *table, size_t length, long offset,
                      struct line_cursor *cursor);

#endif
