/* Open local files. */
#include "io/local/replacement.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct local_handle {
    struct handle handle;
    const char *path;
    int descriptor;
    bool is_seekable, is_device, appends;
    struct replacement *replacement;
};

static struct local_handle *local(struct handle *handle)
{
    return (struct local_handle *)handle;
}

static int system_flags(unsigned flags)
{
    int access_mode = !(flags & MLEAK_IO_WRITE) ? O_RDONLY : flags & MLEAK_IO_READ ? O_RDWR : O_WRONLY;
    return access_mode | (flags & MLEAK_IO_CREATE ? O_CREAT : 0) | (flags & MLEAK_IO_TRUNCATE ? O_TRUNC : 0) |
           (flags & MLEAK_IO_APPEND ? O_APPEND : 0) | (flags & MLEAK_IO_EXCLUSIVE ? O_EXCL : 0);
}

static void discard(struct handle *handle)
{
    struct local_handle *self = local(handle);
    if (self->replacement)
        replacement_abandon(self->replacement, self->descriptor);
    else if (self->descriptor >= 0)
        close(self->descriptor);
    free(self);
}

static mleak_io_code attach(struct local_handle *self, unsigned flags, struct mleak_io_error *error)
{
    char name[PATH_MAX];
    IO_TRY(local_name(self->path, name, error));
    if (flags & MLEAK_IO_ATOMIC)
        IO_TRY(replacement_begin(self->path, name, flags, &self->replacement, &self->descriptor, error));
    if (!self->replacement)
        IO_TRY(local_open_descriptor(self->path, name, system_flags(flags), DEFFILEMODE, &self->descriptor,
                                     error));
    struct stat status;
    if (fstat(self->descriptor, &status) != 0)
        return io_fail_system(error, self->path, errno);
    if (S_ISDIR(status.st_mode))
        return io_fail_system(error, self->path, EISDIR);
    self->is_device = S_ISBLK(status.st_mode);
    self->is_seekable = S_ISREG(status.st_mode) || lseek(self->descriptor, 0, SEEK_CUR) >= 0;
    return MLEAK_IO_OK;
}

static mleak_io_code open_file(const char *path, unsigned flags, struct handle **handle,
                               struct mleak_io_error *error)
{
    struct local_handle *self = malloc(sizeof *self);
    if (!self)
        return io_fail_memory(error, path);
    *self = (struct local_handle){.path = path, .descriptor = -1, .appends = flags & MLEAK_IO_APPEND};
    mleak_io_code code = attach(self, flags, error);
    if (code)
        discard(&self->handle);
    else
        *handle = &self->handle;
    return code;
}

static mleak_io_code read_at(struct handle *handle, uint64_t offset, void *buffer, size_t size, size_t *count,
                             struct mleak_io_error *error)
{
    *count = 0;
    if (offset >= INT64_MAX || size > INT64_MAX - offset)
        return MLEAK_IO_OK;
    return local_read_descriptor(local(handle)->path, local(handle)->descriptor, (off_t)offset, buffer, size,
                                 count, error);
}

static mleak_io_code read_on(struct handle *handle, uint64_t offset, void *buffer, size_t size, size_t *count,
                             struct mleak_io_error *error)
{
    struct local_handle *self = local(handle);
    if (self->is_seekable)
        return read_at(handle, offset, buffer, size, count, error);
    return local_read_descriptor(self->path, self->descriptor, -1, buffer, size, count, error);
}

static mleak_io_code write_at(struct handle *handle, uint64_t offset, const void *data, size_t size,
                              struct mleak_io_error *error)
{
    struct local_handle *self = local(handle);
    off_t place = self->is_seekable && !self->appends ? (off_t)offset : -1;
    return local_write_descriptor(self->path, self->descriptor, place, data, size, error);
}

static mleak_io_code flush(struct handle *handle, bool durable, struct mleak_io_error *error)
{
    if (durable && TEMP_FAILURE_RETRY(fsync(local(handle)->descriptor)) != 0 && errno != EINVAL)
        return io_fail_system(error, local(handle)->path, errno);
    return MLEAK_IO_OK;
}

static mleak_io_code size_of(struct handle *handle, uint64_t *size, struct mleak_io_error *error)
{
    struct local_handle *self = local(handle);
    struct stat status;
    if (self->is_device ? (status.st_size = lseek(self->descriptor, 0, SEEK_END)) < 0
                        : fstat(self->descriptor, &status) != 0)
        return io_fail_system(error, self->path, errno);
    *size = (uint64_t)status.st_size;
    return MLEAK_IO_OK;
}

static mleak_io_code truncate_to(struct handle *handle, uint64_t size, struct mleak_io_error *error)
{
    if (TEMP_FAILURE_RETRY(ftruncate(local(handle)->descriptor, (off_t)size)) != 0)
        return io_fail_system(error, local(handle)->path, errno);
    return MLEAK_IO_OK;
}

static bool seekable(struct handle *handle)
{
    return local(handle)->is_seekable;
}

static mleak_io_code close_file(struct handle *handle, struct mleak_io_error *error)
{
    struct local_handle *self = local(handle);
    mleak_io_code code = self->replacement
                             ? replacement_commit(self->replacement, self->path, self->descriptor, error)
                             : local_close_descriptor(self->path, self->descriptor, error);
    free(self);
    return code;
}

const struct filesystem local_filesystem = {
    .open = open_file,
    .read = read_on,
    .read_at = read_at,
    .write = write_at,
    .flush = flush,
    .size = size_of,
    .truncate = truncate_to,
    .seekable = seekable,
    .close = close_file,
    .discard = discard,
    .stat = local_stat,
    .exists = local_exists,
    .list = local_list,
    .mkdir = local_mkdir,
    .remove = local_remove,
    .rmtree = local_rmtree,
    .rename = local_rename,
    .copy = local_copy,
};
