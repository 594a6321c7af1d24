#include "io/base/buffer.h"
#include "io/schemes/schemes.h"

#include <string.h>

enum { COPY_BUFFER = 1 << 20, STEPS_BETWEEN_INTERRUPT_CHECKS = 16 };

/* The target is opened only once the source has proved readable. */
static mleak_io_code copy_content(struct mleak_io_file *source, const char *to, struct buffer *buffer,
                                  struct mleak_io_file **target, struct mleak_io_error *error)
{
    size_t count = buffer->capacity;
    for (unsigned steps = 1; count == buffer->capacity; steps++) {
        IO_TRY(mleak_io_read(source, buffer->data, buffer->capacity, &count, error));
        if (!*target)
            IO_TRY(mleak_io_open(to, MLEAK_IO_REPLACE | MLEAK_IO_ATOMIC, NULL, target, error));
        IO_TRY(mleak_io_write(*target, buffer->data, count, error));
        if (steps % STEPS_BETWEEN_INTERRUPT_CHECKS == 0)
            IO_TRY(io_check_interrupt(to, error));
    }
    return MLEAK_IO_OK;
}

static mleak_io_code copy_by_reading(const char *from, const char *to, bool overwrite,
                                     struct mleak_io_error *error)
{
    bool exists = false;
    if (!overwrite)
        IO_TRY(mleak_io_exists(to, &exists, error));
    if (exists)
        return io_fail_exists(error, to);
    struct mleak_io_file *source, *target = NULL;
    IO_TRY(mleak_io_open(from, MLEAK_IO_READ, NULL, &source, error));
    struct buffer buffer = {0};
    mleak_io_code code = buffer_resize(&buffer, COPY_BUFFER)
                             ? copy_content(source, to, &buffer, &target, error)
                             : io_fail_memory(error, from);
    buffer_release(&buffer);
    mleak_io_discard(source);
    if (!code)
        return mleak_io_close(target, error);
    mleak_io_discard(target);
    return code;
}

mleak_io_code mleak_io_copy(const char *from, const char *to, bool overwrite, struct mleak_io_error *error)
{
    const struct filesystem *source, *target;
    IO_TRY(filesystem_of(from, &source, error));
    IO_TRY(filesystem_of(to, &target, error));
    if (strcmp(from, to) == 0) {
        struct mleak_io_stat stat;
        IO_TRY(mleak_io_stat(from, &stat, error));
        return overwrite ? io_fail_same_file(error, from, to) : io_fail_exists(error, to);
    }
    mleak_io_code code = MLEAK_IO_UNIMPLEMENTED;
    if (source == target && source->copy)
        code = source->copy(from, to, overwrite, error);
    return code == MLEAK_IO_UNIMPLEMENTED ? copy_by_reading(from, to, overwrite, error) : code;
}
