#include "io/stream/file.h"

#include <inttypes.h>
#include <stdio.h>

enum { BYTES_BETWEEN_INTERRUPT_CHECKS = 16 << 20 };

uint64_t mleak_io_tell(const struct mleak_io_file *file)
{
    return file->position;
}

bool mleak_io_seekable(struct mleak_io_file *file)
{
    return file_is_seekable(file);
}

mleak_io_code mleak_io_size(struct mleak_io_file *file, uint64_t *size, struct mleak_io_error *error)
{
    if (file->flags & MLEAK_IO_WRITE)
        IO_TRY(file_drain(file, CODEC_CONSUME, error));
    return file->filesystem->size(file->handle, size, error);
}

/* Stops early at the end. */
static mleak_io_code decompress_until(struct mleak_io_file *file, uint64_t target,
                                      struct mleak_io_error *error)
{
    for (uint64_t checked = file->position; file->position < target;) {
        IO_TRY(file_fill(file, 1, error));
        if (!buffer_held(&file->input))
            break;
        file_take(file, smaller(buffer_held(&file->input), target - file->position));
        if (file->position - checked > BYTES_BETWEEN_INTERRUPT_CHECKS) {
            IO_TRY(io_check_interrupt(file->path, error));
            checked = file->position;
        }
    }
    return MLEAK_IO_OK;
}

static mleak_io_code find_origin(struct mleak_io_file *file, int whence, uint64_t *origin,
                                 struct mleak_io_error *error)
{
    if (whence != SEEK_SET && whence != SEEK_CUR && whence != SEEK_END)
        return io_fail(error, MLEAK_IO_INVALID_ARGUMENT, file->path, "whence must be 0, 1 or 2, not %d",
                       whence);
    if (whence == SEEK_END && !file->codec)
        return mleak_io_size(file, origin, error);
    if (whence == SEEK_END)
        IO_TRY(decompress_until(file, UINT64_MAX, error));
    *origin = whence == SEEK_SET ? 0 : file->position;
    return MLEAK_IO_OK;
}

static mleak_io_code move_to(struct mleak_io_file *file, uint64_t target, struct mleak_io_error *error)
{
    struct buffer *input = &file->input;
    uint64_t first = file->position - input->start;
    if (target >= first && target <= first + input->end) {
        input->start = target - first;
        file->position = target;
        return MLEAK_IO_OK;
    }
    if (file->codec) {
        if (target < file->position)
            file_restart_decoder(file);
        return decompress_until(file, target, error);
    }
    buffer_clear(input);
    file->read_ahead = 0;
    file->position = target;
    return MLEAK_IO_OK;
}

mleak_io_code mleak_io_seek(struct mleak_io_file *file, int64_t offset, int whence,
                            struct mleak_io_error *error)
{
    if (!mleak_io_seekable(file))
        return io_fail(error, MLEAK_IO_UNIMPLEMENTED, file->path,
                       "cannot seek in a pipe, an upload or a compressed file that is being written");
    if (file->flags & MLEAK_IO_WRITE)
        IO_TRY(file_drain(file, CODEC_CONSUME, error));
    file->is_writing = false;
    uint64_t origin;
    IO_TRY(find_origin(file, whence, &origin, error));
    int64_t target;
    if (__builtin_add_overflow(origin, offset, &target) || target < 0)
        return io_fail(error, MLEAK_IO_INVALID_ARGUMENT, file->path,
                       "cannot seek by %" PRId64 " from offset %" PRIu64, offset, origin);
    return move_to(file, (uint64_t)target, error);
}
