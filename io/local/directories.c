/* Listing and deleting what directories hold. */
#include "io/local/local.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REMOVALS_BETWEEN_INTERRUPT_CHECKS = 1024 };

/* NULL at the end, and then errno is 0 unless reading failed. */
static struct dirent *next_entry(DIR *directory)
{
    struct dirent *entry;
    do {
        errno = 0;
        entry = readdir(directory);
    } while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
    return entry;
}

static mleak_io_code visit_entry(DIR *directory, const char *path, const struct dirent *entry,
                                 entry_visitor visit, void *context, struct mleak_io_error *error)
{
    struct stat status;
    int type = entry->d_type;
    if (type == DT_UNKNOWN && fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        type = IFTODT(status.st_mode);
    bool is_link = type == DT_LNK;
    if (is_link && fstatat(dirfd(directory), entry->d_name, &status, 0) == 0)
        type = IFTODT(status.st_mode);
    else if ((is_link || type == DT_UNKNOWN) && (errno == EIO || errno == ENOMEM))
        return io_fail_system(error, path, errno);
    return visit(context, entry->d_name, type == DT_DIR, is_link, error);
}

mleak_io_code local_list(const char *path, const char *prefix, entry_visitor visit, void *context,
                         struct mleak_io_error *error)
{
    char name[PATH_MAX];
    IO_TRY(local_name(path, name, error));
    DIR *directory = opendir(name);
    if (!directory && (errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG))
        return io_fail(error, MLEAK_IO_NOT_FOUND, path, "Could not find directory");
    if (!directory)
        return io_fail_system(error, path, errno);
    size_t prefix_length = strlen(prefix);
    mleak_io_code code = MLEAK_IO_OK;
    for (struct dirent *entry; !code && (entry = next_entry(directory));)
        if (strncmp(entry->d_name, prefix, prefix_length) == 0)
            code = visit_entry(directory, path, entry, visit, context, error);
    if (!code && errno)
        code = io_fail_system(error, path, errno);
    closedir(directory);
    return code;
}

/* Removes all that it can, and reports the first thing that it could not. */
struct removal {
    char path[PATH_MAX]; /* for messages only, and cut short if need be */
    unsigned count;
    mleak_io_code code;
    struct mleak_io_error *error;
};

static void note_failure(struct removal *removal, int number)
{
    if (!removal->code && number != ENOENT)
        removal->code = io_fail_system(removal->error, removal->path, number);
}

/* Every step is relative to an open directory, so a link that is swapped in meanwhile is not followed. */
// NOLINTNEXTLINE(misc-no-recursion): each level holds a descriptor, which bounds the depth
static void remove_entry(struct removal *removal, int parent, const char *name, int type)
{
    if (type != DT_DIR && unlinkat(parent, name, 0) == 0)
        return;
    int refusal = errno;
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *directory = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!directory) {
        int number = type != DT_DIR && (errno == ENOTDIR || errno == ELOOP) ? refusal : errno;
        if (descriptor >= 0)
            close(descriptor);
        /* An empty directory can go unread. */
        if (unlinkat(parent, name, AT_REMOVEDIR) != 0)
            note_failure(removal, number);
        return;
    }
    size_t length = strlen(removal->path);
    for (struct dirent *entry; removal->code != MLEAK_IO_CANCELLED && (entry = next_entry(directory));) {
        snprintf(removal->path + length, sizeof removal->path - length, "/%s", entry->d_name);
        remove_entry(removal, descriptor, entry->d_name, entry->d_type);
        removal->path[length] = '\0';
        if (++removal->count % REMOVALS_BETWEEN_INTERRUPT_CHECKS == 0 &&
            io_check_interrupt(removal->path, removal->error))
            removal->code = MLEAK_IO_CANCELLED;
    }
    if (errno)
        note_failure(removal, errno);
    closedir(directory);
    if (unlinkat(parent, name, AT_REMOVEDIR) != 0)
        note_failure(removal, errno);
}

mleak_io_code local_rmtree(const char *path, struct mleak_io_error *error)
{
    char name[PATH_MAX];
    IO_TRY(local_name(path, name, error));
    struct stat status;
    if (lstat(name, &status) != 0)
        return io_fail_system(error, path, errno == ENOTDIR ? ENOENT : errno);
    struct removal removal = {.error = error};
    snprintf(removal.path, sizeof removal.path, "%s", path);
    remove_entry(&removal, AT_FDCWD, name, IFTODT(status.st_mode));
    return removal.code;
}
