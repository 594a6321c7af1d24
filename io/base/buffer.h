#ifndef MLEAK_IO_BASE_BUFFER_H
#define MLEAK_IO_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

/* Adds to or takes from what mleak_io_memory reports. Count a buffer's capacity, never its content. */
void io_charge(ptrdiff_t bytes);

/* Holds the bytes from `start` to `end`. It is charged for its whole capacity. All zeros is empty. */
struct buffer {
    char *data;
    size_t capacity, start, end;
};

static inline size_t buffer_held(const struct buffer *buffer)
{
    return buffer->end - buffer->start;
}

static inline void buffer_clear(struct buffer *buffer)
{
    buffer->start = buffer->end = 0;
}

/* Moves the content to the front. */
void buffer_compact(struct buffer *buffer);

/* `capacity` is at least `end`, and not 0. False, with the buffer as it was, if memory runs out. */
bool buffer_resize(struct buffer *buffer, size_t capacity);

void buffer_release(struct buffer *buffer);

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

#endif
