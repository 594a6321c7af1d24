/* The public calls that go straight to a file system. */
#include "io/schemes/schemes.h"

enum { REMOVALS_BETWEEN_INTERRUPT_CHECKS = 256 };

mleak_io_code mleak_io_stat(const char *path, struct mleak_io_stat *stat, struct mleak_io_error *error)
{
    const struct filesystem *filesystem;
    *stat = (struct mleak_io_stat){0};
    IO_TRY(filesystem_of(path, &filesystem, error));
    return filesystem->stat(path, stat, error);
}

mleak_io_code mleak_io_exists(const char *path, bool *exists, struct mleak_io_error *error)
{
    const struct filesystem *filesystem;
    *exists = false;
    IO_TRY(filesystem_of(path, &filesystem, error));
    if (filesystem->exists)
        return filesystem->exists(path, exists, error);
    mleak_io_code code = filesystem->stat(path, &(struct mleak_io_stat){0}, error);
    *exists = !code;
    return code == MLEAK_IO_NOT_FOUND ? MLEAK_IO_OK : code;
}

mleak_io_code mleak_io_mkdir(const char *path, bool parents, struct mleak_io_error *error)
{
    const struct filesystem *filesystem;
    IO_TRY(filesystem_of(path, &filesystem, error));
    return filesystem->mkdir(path, parents, error);
}

mleak_io_code mleak_io_remove(const char *path, struct mleak_io_error *error)
{
    const struct filesystem *filesystem;
    IO_TRY(filesystem_of(path, &filesystem, error));
    return filesystem->remove(path, error);
}

static mleak_io_code remove_each(const struct filesystem *filesystem, const char *const *paths, size_t count,
                                 struct mleak_io_error *error)
{
    for (size_t i = 0; i < count; i++) {
        mleak_io_code code = filesystem->remove(paths[i], error);
        if (code != MLEAK_IO_NOT_FOUND)
            IO_TRY(code);
        if ((i + 1) % REMOVALS_BETWEEN_INTERRUPT_CHECKS == 0)
            IO_TRY(io_check_interrupt(paths[i], error));
    }
    return MLEAK_IO_OK;
}

mleak_io_code mleak_io_remove_all(const char *const *paths, size_t count, struct mleak_io_error *error)
{
    for (size_t start = 0, end; start < count; start = end) {
        const struct filesystem *filesystem, *next;
        IO_TRY(filesystem_of(paths[start], &filesystem, error));
        for (end = start + 1; end < count; end++)
            if (filesystem_of(paths[end], &next, NULL) || next != filesystem)
                break;
        IO_TRY(filesystem->remove_all ? filesystem->remove_all(paths + start, end - start, error)
                                      : remove_each(filesystem, paths + start, end - start, error));
    }
    return MLEAK_IO_OK;
}

mleak_io_code mleak_io_rmtree(const char *path, struct mleak_io_error *error)
{
    const struct filesystem *filesystem;
    IO_TRY(filesystem_of(path, &filesystem, error));
    return filesystem->rmtree(path, error);
}

mleak_io_code mleak_io_rename(const char *from, const char *to, bool overwrite, struct mleak_io_error *error)
{
    const struct filesystem *source, *target;
    IO_TRY(filesystem_of(from, &source, error));
    IO_TRY(filesystem_of(to, &target, error));
    if (source != target)
        return io_fail(error, MLEAK_IO_UNIMPLEMENTED, from,
                       "cannot rename to %.300s, in another file system; copy it and remove it", to);
    return source->rename(from, to, overwrite, error);
}
