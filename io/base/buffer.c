#include "io/base/buffer.h"

#include <assert.h>
#include <mleak/io.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_size_t charged;

void io_charge(ptrdiff_t bytes)
{
    atomic_fetch_add_explicit(&charged, (size_t)bytes, memory_order_relaxed);
}

size_t mleak_io_memory(void)
{
    return atomic_load_explicit(&charged, memory_order_relaxed);
}

void buffer_compact(struct buffer *buffer)
{
    assert(buffer->start <= buffer->end && buffer->end <= buffer->capacity);
    if (!buffer->start)
        return;
    memmove(buffer->data, buffer->data + buffer->start, buffer_held(buffer));
    buffer->end -= buffer->start;
    buffer->start = 0;
}

bool buffer_resize(struct buffer *buffer, size_t capacity)
{
    assert(capacity > 0 && capacity >= buffer->end);
    char *data = realloc(buffer->data, capacity);
    if (!data)
        return false;
    io_charge((ptrdiff_t)capacity - (ptrdiff_t)buffer->capacity);
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_release(struct buffer *buffer)
{
    if (!buffer->data)
        return;
    io_charge(-(ptrdiff_t)buffer->capacity);
    free(buffer->data);
    *buffer = (struct buffer){0};
}
