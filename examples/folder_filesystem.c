/*
 * A whole file system for libmleak_io: after mount_folder("data", "/mnt/data"), data://a/b is /mnt/data/a/b.
 * It is an alias and no sandbox, since ".." and links lead out of the folder.
 *
 *     cc -shared -fPIC -D_GNU_SOURCE folder_filesystem.c $(pkg-config --cflags --libs mleak-io) -o folder.so
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <mleak/io_filesystem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct file {
    int descriptor;
    const char *path;
};

/* The context is the name of the folder. False, with errno set, if the result is too long. */
static bool locate(const char *folder, const char *path, char name[PATH_MAX])
{
    errno = ENAMETOOLONG;
    return snprintf(name, PATH_MAX, "%s/%s", folder, strstr(path, "://") + strlen("://")) < PATH_MAX;
}

static mleak_io_code check(bool succeeded, const char *path, struct mleak_io_error *error)
{
    return succeeded ? MLEAK_IO_OK : mleak_io_fail_errno(error, path, errno);
}

static mleak_io_code open_file(void *folder, const char *path, unsigned flags, void **opened,
                               struct mleak_io_error *error)
{
    int mode = !(flags & MLEAK_IO_WRITE) ? O_RDONLY : flags & MLEAK_IO_READ ? O_RDWR : O_WRONLY;
    mode |= (flags & MLEAK_IO_CREATE ? O_CREAT : 0) | (flags & MLEAK_IO_TRUNCATE ? O_TRUNC : 0) |
            (flags & MLEAK_IO_APPEND ? O_APPEND : 0) | (flags & MLEAK_IO_EXCLUSIVE ? O_EXCL : 0);
    char name[PATH_MAX];
    struct file *file = malloc(sizeof *file);
    if (!file || !locate(folder, path, name) || (file->descriptor = open(name, mode | O_CLOEXEC, 0666)) < 0) {
        mleak_io_code code = mleak_io_fail_errno(error, path, errno);
        free(file);
        return code;
    }
    file->path = path;
    *opened = file;
    return MLEAK_IO_OK;
}

static mleak_io_code read_file(void *opened, uint64_t offset, void *buffer, size_t size, size_t *count,
                               struct mleak_io_error *error)
{
    struct file *file = opened;
    ssize_t got = pread(file->descriptor, buffer, size, (off_t)offset);
    *count = (size_t)got;
    return check(got >= 0, file->path, error);
}

static mleak_io_code write_file(void *opened, uint64_t offset, const void *data, size_t size,
                                struct mleak_io_error *error)
{
    struct file *file = opened;
    for (size_t done = 0; done < size;) {
        ssize_t put =
            pwrite(file->descriptor, (const char *)data + done, size - done, (off_t)(offset + done));
        if (put < 0)
            return mleak_io_fail_errno(error, file->path, errno);
        done += (size_t)put;
    }
    return MLEAK_IO_OK;
}

static mleak_io_code size_of_file(void *opened, uint64_t *size, struct mleak_io_error *error)
{
    struct file *file = opened;
    off_t end = lseek(file->descriptor, 0, SEEK_END);
    *size = (uint64_t)end;
    return check(end >= 0, file->path, error);
}

static mleak_io_code flush_file(void *opened, bool durable, struct mleak_io_error *error)
{
    struct file *file = opened;
    return check(!durable || fsync(file->descriptor) == 0, file->path, error);
}

static mleak_io_code truncate_file(void *opened, uint64_t size, struct mleak_io_error *error)
{
    struct file *file = opened;
    return check(ftruncate(file->descriptor, (off_t)size) == 0, file->path, error);
}

static mleak_io_code close_file(void *opened, struct mleak_io_error *error)
{
    struct file *file = opened;
    mleak_io_code code = check(close(file->descriptor) == 0, file->path, error);
    free(file);
    return code;
}

static mleak_io_code stat_path(void *folder, const char *path, struct mleak_io_stat *result,
                               struct mleak_io_error *error)
{
    char name[PATH_MAX];
    struct stat found;
    if (!locate(folder, path, name) || stat(name, &found) != 0)
        return mleak_io_fail_errno(error, path, errno == ENOTDIR ? ENOENT : errno);
    *result = (struct mleak_io_stat){.size = (uint64_t)found.st_size,
                                     .mtime_nsec = found.st_mtim.tv_sec * 1000000000 + found.st_mtim.tv_nsec,
                                     .device = found.st_dev,
                                     .inode = found.st_ino,
                                     .is_directory = S_ISDIR(found.st_mode)};
    return MLEAK_IO_OK;
}

static bool has_type(int directory, const char *name, int flags, mode_t type)
{
    struct stat found;
    return fstatat(directory, name, &found, flags) == 0 && (found.st_mode & S_IFMT) == type;
}

static mleak_io_code list(void *folder, const char *path, const char *prefix, mleak_io_entry_visitor visit,
                          void *listing, struct mleak_io_error *error)
{
    (void)prefix;
    char name[PATH_MAX];
    DIR *directory = locate(folder, path, name) ? opendir(name) : NULL;
    if (!directory)
        return mleak_io_fail_errno(error, path, errno == ENOTDIR ? ENOENT : errno);
    mleak_io_code code = MLEAK_IO_OK;
    for (struct dirent *entry; !code && (errno = 0, entry = readdir(directory));)
        code = visit(listing, entry->d_name, has_type(dirfd(directory), entry->d_name, 0, S_IFDIR),
                     has_type(dirfd(directory), entry->d_name, AT_SYMLINK_NOFOLLOW, S_IFLNK));
    if (!code)
        code = check(errno == 0, path, error);
    closedir(directory);
    return code;
}

static mleak_io_code make_directory(void *folder, const char *path, bool parents,
                                    struct mleak_io_error *error)
{
    char name[PATH_MAX];
    if (!locate(folder, path, name))
        return mleak_io_fail_errno(error, path, errno);
    /* If a parent cannot be made, the last step says why. */
    for (char *slash = name + strlen(folder); parents && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(name, 0777);
        *slash = '/';
    }
    if (mkdir(name, 0777) == 0)
        return MLEAK_IO_OK;
    if (!parents || errno != EEXIST)
        return mleak_io_fail_errno(error, path, errno);
    if (!has_type(AT_FDCWD, name, 0, S_IFDIR))
        return mleak_io_fail(error, MLEAK_IO_FAILED_PRECONDITION, path, "it is not a directory");
    return MLEAK_IO_OK;
}

static mleak_io_code remove_file(void *folder, const char *path, struct mleak_io_error *error)
{
    char name[PATH_MAX];
    return check(locate(folder, path, name) && unlink(name) == 0, path, error);
}

static int remove_entry(const char *name, const struct stat *stat, int type, struct FTW *place)
{
    (void)stat, (void)type, (void)place;
    return remove(name);
}

static mleak_io_code remove_tree(void *folder, const char *path, struct mleak_io_error *error)
{
    char name[PATH_MAX];
    return check(locate(folder, path, name) && nftw(name, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0, path,
                 error);
}

static mleak_io_code rename_path(void *folder, const char *from, const char *to, bool overwrite,
                                 struct mleak_io_error *error)
{
    char source[PATH_MAX], target[PATH_MAX];
    bool succeeded = locate(folder, from, source) && locate(folder, to, target) &&
                     renameat2(AT_FDCWD, source, AT_FDCWD, target, overwrite ? 0 : RENAME_NOREPLACE) == 0;
    return check(succeeded, errno == EEXIST ? to : from, error);
}

static const struct mleak_io_filesystem folder_filesystem = {
    .struct_size = sizeof folder_filesystem,
    .open_flags = MLEAK_IO_REPLACE | MLEAK_IO_APPEND | MLEAK_IO_EXCLUSIVE,
    .open = open_file,
    .read = read_file,
    .write = write_file,
    .size = size_of_file,
    .flush = flush_file,
    .truncate = truncate_file,
    .close = close_file,
    .stat = stat_path,
    .list = list,
    .mkdir = make_directory,
    .remove = remove_file,
    .rmtree = remove_tree,
    .rename = rename_path,
};

/* Returns 0, or prints why not and returns the code. */
int mount_folder(const char *scheme, const char *folder);

int mount_folder(const char *scheme, const char *folder)
{
    struct mleak_io_error error;
    char *context = realpath(folder, NULL);
    mleak_io_code code = context ? mleak_io_register_filesystem(scheme, &folder_filesystem, context, &error)
                                 : mleak_io_fail_errno(&error, folder, errno);
    if (code) {
        fprintf(stderr, "%s\n", error.message);
        free(context);
    }
    return (int)code;
}
