#include "io/stream/file.h"

#include <string.h>

static mleak_io_code check_writable(const struct mleak_io_file *file, struct mleak_io_error *error)
{
    if (file->flags & MLEAK_IO_WRITE)
        return file_report_failure(file, error);
    return file_fail_direction(file, "writing", error);
}

/* Makes a failure final: a file with a hole in it must never look as if it were closed well. */
static mleak_io_code latch_result(struct mleak_io_file *file, mleak_io_code code,
                                  struct mleak_io_error *error)
{
    /* Set even on success: a file system may have described a fault that it then overcame. */
    file->failure.code = code;
    if (!code)
        return MLEAK_IO_OK;
    buffer_release(&file->output);
    file_report_failure(file, error);
    return code;
}

/* Sends the bytes that end at the position. */
static mleak_io_code push(struct mleak_io_file *file, const char *data, size_t size, enum codec_goal goal,
                          struct mleak_io_error *error)
{
    mleak_io_code code = MLEAK_IO_OK;
    if (file->codec && (size || goal != CODEC_CONSUME))
        code = file_encode(file, data, size, goal, &file->failure);
    else if (size)
        code = file->filesystem->write(file->handle, file->position - size, data, size, &file->failure);
    return latch_result(file, code, error);
}

mleak_io_code file_drain(struct mleak_io_file *file, enum codec_goal goal, struct mleak_io_error *error)
{
    IO_TRY(file_report_failure(file, error));
    size_t size = file->output.end;
    buffer_clear(&file->output);
    return push(file, file->output.data, size, goal, error);
}

size_t mleak_io_room(const struct mleak_io_file *file)
{
    return file->is_writing ? file->output.capacity - file->output.end : 0;
}

static mleak_io_code start_writing(struct mleak_io_file *file, struct mleak_io_error *error)
{
    buffer_clear(&file->input);
    if ((file->flags & MLEAK_IO_APPEND) && !file->codec)
        IO_TRY(
            latch_result(file, file->filesystem->size(file->handle, &file->position, &file->failure), error));
    file->is_writing = true;
    return MLEAK_IO_OK;
}

static mleak_io_code write_slowly(struct mleak_io_file *file, const char *data, size_t size,
                                  struct mleak_io_error *error)
{
    IO_TRY(check_writable(file, error));
    if (!size)
        return MLEAK_IO_OK;
    if (!file->is_writing)
        IO_TRY(start_writing(file, error));
    struct buffer *output = &file->output;
    size_t most = file->options.buffer_size;
    if (file->handle->buffers_writes && !file->codec)
        most = smaller(most, FIRST_BUFFER);
    bool goes_direct = size > most || (size >= UNBUFFERED_SIZE && !file->codec);
    if (goes_direct || size > most - output->end)
        IO_TRY(file_drain(file, CODEC_CONSUME, error));
    file->position += size;
    if (goes_direct)
        return push(file, data, size, CODEC_CONSUME, error);
    size_t needed = output->end + size;
    if (needed > output->capacity && !buffer_resize(output, smaller(most, larger(2 * needed, FIRST_BUFFER))))
        return latch_result(file, io_fail_memory(&file->failure, file->path), error);
    memcpy(output->data + output->end, data, size);
    output->end = needed;
    return MLEAK_IO_OK;
}

mleak_io_code mleak_io_write(struct mleak_io_file *file, const void *data, size_t size,
                             struct mleak_io_error *error)
{
    if (!size || size > mleak_io_room(file))
        return write_slowly(file, data, size, error);
    memcpy(file->output.data + file->output.end, data, size);
    file->output.end += size;
    file->position += size;
    return MLEAK_IO_OK;
}

static mleak_io_code flush(struct mleak_io_file *file, bool durable, struct mleak_io_error *error)
{
    if (!file->codec && file_is_seekable(file))
        buffer_clear(&file->input);
    if (!(file->flags & MLEAK_IO_WRITE))
        return MLEAK_IO_OK;
    IO_TRY(file_drain(file, file->is_writing ? CODEC_FLUSH : CODEC_CONSUME, error));
    if (!file->filesystem->flush)
        return MLEAK_IO_OK;
    return latch_result(file, file->filesystem->flush(file->handle, durable, &file->failure), error);
}

mleak_io_code mleak_io_flush(struct mleak_io_file *file, struct mleak_io_error *error)
{
    return flush(file, false, error);
}

mleak_io_code mleak_io_sync(struct mleak_io_file *file, struct mleak_io_error *error)
{
    return flush(file, true, error);
}

mleak_io_code mleak_io_truncate(struct mleak_io_file *file, uint64_t size, struct mleak_io_error *error)
{
    IO_TRY(check_writable(file, error));
    if (file->codec || !file->filesystem->truncate)
        return io_fail(error, MLEAK_IO_UNIMPLEMENTED, file->path, "this file cannot be truncated");
    IO_TRY(file_drain(file, CODEC_CONSUME, error));
    buffer_clear(&file->input);
    file->is_writing = false;
    return file->filesystem->truncate(file->handle, size, error);
}
