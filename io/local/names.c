/* Operations on one name at a time. */
#include "io/base/path.h"
#include "io/local/local.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* TensorFlow's. */
enum { DIRECTORY_MODE = 0755 };

/* Cancels the ".." at `dots` against the part before it, if that is safe. Returns where to look on from. */
static char *cancel_parent(char *name, char *dots)
{
    char *rest = dots + 2, *end = dots;
    if (dots == name || dots[-1] != '/' || (*rest && *rest != '/'))
        return rest;
    while (end > name && end[-1] == '/')
        end--;
    char *start = end;
    while (start > name && start[-1] != '/')
        start--;
    size_t length = (size_t)(end - start);
    if (length <= 2 && strncmp(start, "..", length) == 0)
        return rest;
    struct stat status;
    *end = '\0';
    bool is_link = lstat(name, &status) == 0 && S_ISLNK(status.st_mode);
    *end = '/';
    if (is_link)
        return rest;
    rest += strspn(rest, "/");
    if (start == name && !*rest)
        rest = dots + 1; /* "." is what is left */
    return memmove(start, rest, strlen(rest) + 1);
}

mleak_io_code local_name(const char *path, char name[PATH_MAX], struct mleak_io_error *error)
{
    size_t scheme = scheme_length(path);
    const char *given = scheme ? strchrnul(path + scheme, '/') : path;
    size_t length = strlen(given);
    if (length >= PATH_MAX)
        return io_fail_system(error, path, ENAMETOOLONG);
    memcpy(name, given, length + 1);
    for (char *dots = name; (dots = strstr(dots, ".."));)
        dots = cancel_parent(name, dots);
    for (length = strlen(name); length > 1 && name[length - 1] == '/';)
        name[--length] = '\0';
    return MLEAK_IO_OK;
}

mleak_io_code local_stat(const char *path, struct mleak_io_stat *result, struct mleak_io_error *error)
{
    char name[PATH_MAX];
    IO_TRY(local_name(path, name, error));
    struct stat status;
    if (stat(name, &status) != 0)
        return io_fail_system(error, path, errno);
    result->size = (uint64_t)status.st_size;
    if (__builtin_mul_overflow(status.st_mtim.tv_sec, 1000000000, &result->mtime_nsec) ||
        __builtin_add_overflow(result->mtime_nsec, status.st_mtim.tv_nsec, &result->mtime_nsec))
        result->mtime_nsec = status.st_mtim.tv_sec < 0 ? INT64_MIN : INT64_MAX;
    result->device = status.st_dev;
    result->inode = status.st_ino;
    result->is_directory = S_ISDIR(status.st_mode);
    return MLEAK_IO_OK;
}

mleak_io_code local_exists(const char *path, bool *exists, struct mleak_io_error *error)
{
    char name[PATH_MAX];
    *exists = false;
    if (local_name(path, name, NULL))
        return MLEAK_IO_OK;
    *exists = access(name, F_OK) == 0;
    /* To answer "no checkpoint here" for a failing disk would start the training over. */
    if (!*exists && (errno == EIO || errno == ENOMEM))
        return io_fail_system(error, path, errno);
    return MLEAK_IO_OK;
}

/* Given why a link could not be followed. */
static bool leads_nowhere(int number)
{
    return number == ENOENT || number == ELOOP || number == ENOTDIR;
}

/* Returns an errno, and ENOTDIR if a file is in the way. As in TensorFlow, a link to nothing is let be. */
static int ensure_directory(const char *name)
{
    if (mkdir(name, DIRECTORY_MODE) == 0)
        return 0;
    int number = errno;
    struct stat status;
    if (stat(name, &status) == 0)
        return S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    return number != EEXIST ? number : leads_nowhere(errno) ? 0 : errno;
}

mleak_io_code local_mkdir(const char *path, bool parents, struct mleak_io_error *error)
{
    char name[PATH_MAX];
    IO_TRY(local_name(path, name, error));
    /* The directory part of a bare file name is "", and it is there already. */
    const char *whole = *name ? name : ".";
    if (!parents)
        return mkdir(whole, DIRECTORY_MODE) == 0 ? MLEAK_IO_OK : io_fail_system(error, path, errno);
    int number = ensure_directory(whole);
    if (number == ENOENT && *name) {
        number = 0;
        for (char *slash = name; !number && (slash = strchr(slash + 1, '/'));) {
            *slash = '\0';
            number = ensure_directory(name);
            *slash = '/';
        }
        number = number ? number : ensure_directory(name);
    }
    if (number == ENOTDIR)
        return io_fail_not_directory(error, path);
    return number ? io_fail_system(error, path, number) : MLEAK_IO_OK;
}

mleak_io_code local_remove(const char *path, struct mleak_io_error *error)
{
    char name[PATH_MAX];
    IO_TRY(local_name(path, name, error));
    return unlink(name) == 0 ? MLEAK_IO_OK : io_fail_system(error, path, errno);
}

int rename_unless_taken(int directory, const char *from, const char *to)
{
    if (renameat2(directory, from, directory, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL && errno != ENOSYS)
        return -1;
    /* NFS and others lack the flag. */
    if (faccessat(directory, to, F_OK, 0) == 0) {
        errno = EEXIST;
        return -1;
    }
    return renameat(directory, from, directory, to);
}

mleak_io_code local_rename(const char *from, const char *to, bool overwrite, struct mleak_io_error *error)
{
    char source[PATH_MAX], target[PATH_MAX];
    IO_TRY(local_name(from, source, error));
    IO_TRY(local_name(to, target, error));
    int result = overwrite ? rename(source, target) : rename_unless_taken(AT_FDCWD, source, target);
    int number = errno;
    /* A link to nothing does not exist, as mleak_io_exists sees it. */
    if (result && !overwrite && number == EEXIST && access(target, F_OK) != 0 && leads_nowhere(errno)) {
        result = rename(source, target);
        number = errno;
    }
    if (!result)
        return MLEAK_IO_OK;
    if (!overwrite && (number == EEXIST || access(target, F_OK) == 0))
        return io_fail_exists(error, to);
    struct stat status;
    return io_fail_system(error, lstat(source, &status) == 0 ? to : from,
                          number == EEXIST ? ENOTEMPTY : number);
}
