#include "io/local/local.h"

#include <fcntl.h>
#include <unistd.h>

/* After a call that failed: OK if it should be made again. */
static mleak_io_code may_repeat(const char *path, struct mleak_io_error *error)
{
    return errno == EINTR ? io_check_interrupt(path, error) : io_fail_system(error, path, errno);
}

mleak_io_code local_open_descriptor(const char *path, const char *name, int flags, mode_t mode,
                                    int *descriptor, struct mleak_io_error *error)
{
    while ((*descriptor = open(name, flags | O_CLOEXEC | O_NOCTTY, mode)) < 0)
        IO_TRY(may_repeat(path, error));
    return MLEAK_IO_OK;
}

mleak_io_code local_read_descriptor(const char *path, int descriptor, off_t offset, void *buffer, size_t size,
                                    size_t *count, struct mleak_io_error *error)
{
    ssize_t got;
    while ((got = offset < 0 ? read(descriptor, buffer, size) : pread(descriptor, buffer, size, offset)) < 0)
        IO_TRY(may_repeat(path, error));
    *count = (size_t)got;
    return MLEAK_IO_OK;
}

mleak_io_code local_write_descriptor(const char *path, int descriptor, off_t offset, const char *data,
                                     size_t size, struct mleak_io_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = offset < 0 ? write(descriptor, data + done, size - done)
                                     : pwrite(descriptor, data + done, size - done, offset + (off_t)done);
        if (written < 0) {
            IO_TRY(may_repeat(path, error));
            continue;
        }
        if (written == 0)
            return io_fail_system(error, path, ENOSPC);
        done += (size_t)written;
        /* A signal that comes after some bytes shows only as a short write. */
        if (done < size)
            IO_TRY(io_check_interrupt(path, error));
    }
    return MLEAK_IO_OK;
}

/* Network file systems report a full disk here. The descriptor is gone whatever close says. */
mleak_io_code local_close_descriptor(const char *path, int descriptor, struct mleak_io_error *error)
{
    return close(descriptor) == 0 || errno == EINTR ? MLEAK_IO_OK : io_fail_system(error, path, errno);
}
