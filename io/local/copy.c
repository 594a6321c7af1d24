#include "io/base/buffer.h"
#include "io/local/local.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KERNEL_STEP = 64 << 20, COPY_BUFFER = 256 << 10 };

struct end {
    const char *path;
    int descriptor;
    char name[PATH_MAX];
};

static mleak_io_code copy_through(struct buffer *buffer, struct end *source, struct end *target,
                                  struct mleak_io_error *error)
{
    for (unsigned steps = 1;; steps++) {
        size_t count;
        IO_TRY(local_read_descriptor(source->path, source->descriptor, -1, buffer->data, buffer->capacity,
                                     &count, error));
        if (!count)
            return MLEAK_IO_OK;
        IO_TRY(local_write_descriptor(target->path, target->descriptor, -1, buffer->data, count, error));
        if (steps % (KERNEL_STEP / COPY_BUFFER) == 0)
            IO_TRY(io_check_interrupt(source->path, error));
    }
}

/*
 * The kernel copies what it will. Reading takes over wherever it stops, which finds the side that is at
 * fault, and the content of files in /proc, which claim to be empty.
 */
static mleak_io_code copy_content(struct end *source, struct end *target, struct mleak_io_error *error)
{
    ssize_t copied;
    while ((copied = copy_file_range(source->descriptor, NULL, target->descriptor, NULL, KERNEL_STEP, 0)) > 0)
        if (copied == KERNEL_STEP)
            IO_TRY(io_check_interrupt(source->path, error));
    struct buffer buffer = {0};
    if (!buffer_resize(&buffer, COPY_BUFFER))
        return io_fail_memory(error, source->path);
    mleak_io_code code = copy_through(&buffer, source, target, error);
    buffer_release(&buffer);
    return code;
}

static mleak_io_code copy_to(struct end *source, struct end *target, bool overwrite,
                             struct mleak_io_error *error)
{
    struct stat original, old;
    if (fstat(source->descriptor, &original) != 0)
        return io_fail_system(error, source->path, errno);
    if (S_ISDIR(original.st_mode))
        return io_fail_system(error, source->path, EISDIR);
    bool exists = stat(target->name, &old) == 0;
    if (!exists && errno != ENOENT)
        return io_fail_system(error, target->path, errno);
    if (exists && old.st_dev == original.st_dev && old.st_ino == original.st_ino)
        return io_fail_same_file(error, source->path, target->path);
    /* A link to nothing is written through, as any link is. */
    bool is_new = !exists && lstat(target->name, &old) != 0 && errno == ENOENT;
    int flags = O_WRONLY | O_CREAT | (!overwrite && (is_new || exists) ? O_EXCL : O_TRUNC);
    IO_TRY(local_open_descriptor(target->path, target->name, flags, original.st_mode & ACCESSPERMS,
                                 &target->descriptor, error));
    mleak_io_code code = copy_content(source, target, error);
    mleak_io_code closed = local_close_descriptor(target->path, target->descriptor, code ? NULL : error);
    if ((code || closed) && is_new)
        unlink(target->name);
    return code ? code : closed;
}

mleak_io_code local_copy(const char *from, const char *to, bool overwrite, struct mleak_io_error *error)
{
    struct end source = {.path = from}, target = {.path = to};
    IO_TRY(local_name(from, source.name, error));
    IO_TRY(local_name(to, target.name, error));
    if (!overwrite && access(target.name, F_OK) == 0)
        return io_fail_exists(error, to);
    IO_TRY(local_open_descriptor(from, source.name, O_RDONLY, 0, &source.descriptor, error));
    mleak_io_code code = copy_to(&source, &target, overwrite, error);
    close(source.descriptor);
    return code;
}
