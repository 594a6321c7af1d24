/* The public calls that go straight to a file system. */
#include "io/schemes/schemes.h"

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
