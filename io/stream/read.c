#include "io/stream/file.h"

#include <inttypes.h>
#include <string.h>

enum { BYTES_BETWEEN_INTERRUPT_CHECKS = 64 << 20 };

static mleak_io_code check_readable(const struct mleak_io_file *file, struct mleak_io_error *error)
{
    if (file->flags & MLEAK_IO_READ)
        return MLEAK_IO_OK;
    return file_fail_direction(file, "reading", error);
}

/* Reads what follows `input`. */
static mleak_io_code pull(struct mleak_io_file *file, char *buffer, size_t size, size_t *count,
                          struct mleak_io_error *error)
{
    IO_TRY(check_readable(file, error));
    if (file->codec)
        return file_decode(file, buffer, size, count, error);
    if (file->flags & MLEAK_IO_WRITE)
        IO_TRY(file_drain(file, CODEC_CONSUME, error));
    file->is_writing = false;
    return file->filesystem->read(file->handle, file->position + buffer_held(&file->input), buffer, size,
                                  count, error);
}

static size_t read_ahead(const struct mleak_io_file *file)
{
    return smaller(file->read_ahead ? file->read_ahead : FIRST_BUFFER, file->options.buffer_size);
}

/*
 * The buffer at most doubles at a time, so a length that the file only claims allocates nothing. It shrinks
 * again once the items have become much smaller than it.
 */
static bool make_room(struct mleak_io_file *file, size_t wanted)
{
    struct buffer *input = &file->input;
    buffer_compact(input);
    size_t capacity = larger(read_ahead(file), smaller(wanted, larger(2 * input->end, 1)));
    if (capacity > input->capacity)
        return buffer_resize(input, capacity);
    size_t useful = larger(file->options.buffer_size, larger(wanted, file->last_item));
    if (input->capacity / 4 > useful)
        buffer_resize(input, useful);
    return true;
}

/* One read, of `wanted` bytes in all or of the read-ahead, whichever is more. */
static mleak_io_code fill_once(struct mleak_io_file *file, size_t wanted, size_t *count,
                               struct mleak_io_error *error)
{
    struct buffer *input = &file->input;
    if (!make_room(file, wanted))
        return io_fail_memory(error, file->path);
    size_t size = smaller(input->capacity - input->end, larger(wanted - input->end, read_ahead(file)));
    IO_TRY(pull(file, input->data + input->end, size, count, error));
    input->end += *count;
    if (*count == size && (file->codec || !file->handle->buffers_reads))
        file->read_ahead = 2 * read_ahead(file);
    /* A file that waits at its end, perhaps for hours, holds no buffer. */
    if (!input->end) {
        buffer_release(input);
        file->read_ahead = 0;
    }
    return MLEAK_IO_OK;
}

mleak_io_code file_fill(struct mleak_io_file *file, size_t wanted, struct mleak_io_error *error)
{
    for (size_t count = 1; count && buffer_held(&file->input) < wanted;)
        IO_TRY(fill_once(file, wanted, &count, error));
    return MLEAK_IO_OK;
}

size_t mleak_io_buffered(const struct mleak_io_file *file, const char **data)
{
    *data = file->input.data ? file->input.data + file->input.start : "";
    return buffer_held(&file->input);
}

mleak_io_code mleak_io_peek(struct mleak_io_file *file, size_t wanted, const char **data, size_t *size,
                            struct mleak_io_error *error)
{
    mleak_io_code code = file_fill(file, wanted, error);
    *size = mleak_io_buffered(file, data);
    return code;
}

mleak_io_code mleak_io_read_some(struct mleak_io_file *file, void *buffer, size_t size, size_t *count,
                                 struct mleak_io_error *error)
{
    *count = 0;
    if (!size)
        return check_readable(file, error);
    if (!buffer_held(&file->input) && size >= read_ahead(file)) {
        size_t got;
        buffer_clear(&file->input);
        IO_TRY(pull(file, buffer, size, &got, error));
        file->position += got;
        *count = got;
        return MLEAK_IO_OK;
    }
    IO_TRY(file_fill(file, 1, error));
    *count = smaller(size, buffer_held(&file->input));
    if (*count)
        memcpy(buffer, file_take(file, *count), *count);
    return MLEAK_IO_OK;
}

mleak_io_code mleak_io_read(struct mleak_io_file *file, void *buffer, size_t size, size_t *count,
                            struct mleak_io_error *error)
{
    /* Each step of a parallel download would cost a round trip, and a wait for its slowest piece. */
    size_t step = file->handle->checks_interrupts && !file->codec ? SIZE_MAX : BYTES_BETWEEN_INTERRUPT_CHECKS;
    size_t got, checked = *count = 0;
    do {
        if (*count - checked >= step) {
            IO_TRY(io_check_interrupt(file->path, error));
            checked = *count;
        }
        IO_TRY(mleak_io_read_some(file, (char *)buffer + *count, smaller(size - *count, step), &got, error));
        *count += got;
    } while (got && *count < size);
    return MLEAK_IO_OK;
}

mleak_io_code mleak_io_read_at(struct mleak_io_file *file, uint64_t offset, void *buffer, size_t size,
                               size_t *count, struct mleak_io_error *error)
{
    *count = 0;
    IO_TRY(check_readable(file, error));
    if (file->codec)
        return io_fail(error, MLEAK_IO_UNIMPLEMENTED, file->path,
                       "a compressed file has no positional reads");
    for (size_t got = 1; got && *count < size; *count += got)
        IO_TRY(file->filesystem->read_at(file->handle, offset + *count, (char *)buffer + *count,
                                         size - *count, &got, error));
    return MLEAK_IO_OK;
}

/* Sets `length` to that of the next line, which `input` then holds. */
static mleak_io_code find_line(struct mleak_io_file *file, size_t most, size_t *length,
                               struct mleak_io_error *error)
{
    struct buffer *input = &file->input;
    size_t searched = 0;
    for (size_t count = 1; count;) {
        size_t held = smaller(buffer_held(input), most);
        const char *newline =
            held > searched ? memchr(input->data + input->start + searched, '\n', held - searched) : NULL;
        searched = newline ? (size_t)(newline + 1 - (input->data + input->start)) : held;
        if (searched > file->options.limit)
            return io_fail(error, MLEAK_IO_RESOURCE_EXHAUSTED, file->path,
                           "the line at offset %" PRIu64 " is longer than the limit of %" PRIu64 " bytes",
                           file->position, file->options.limit);
        if (newline || searched == most)
            break;
        IO_TRY(fill_once(file, smaller(2 * held, file->options.limit) + 1, &count, error));
    }
    *length = searched;
    return MLEAK_IO_OK;
}

size_t mleak_io_read_buffered_line(struct mleak_io_file *file, size_t most, const char **data)
{
    size_t searched = smaller(smaller(mleak_io_buffered(file, data), file->options.limit), most);
    const char *newline = memchr(*data, '\n', searched);
    size_t size = newline ? (size_t)(newline + 1 - *data) : searched == most ? most : 0;
    if (size)
        file_take(file, file->last_item = size);
    return size;
}

mleak_io_code mleak_io_read_line(struct mleak_io_file *file, size_t most, const char **data, size_t *size,
                                 struct mleak_io_error *error)
{
    *data = "";
    *size = 0;
    IO_TRY(find_line(file, most, size, error));
    if (*size)
        *data = file_take(file, file->last_item = *size);
    return MLEAK_IO_OK;
}
