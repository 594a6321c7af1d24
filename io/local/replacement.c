#include "io/local/replacement.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 100, MOST_LINKS = 40, SHOWN_NAME = 100 };

struct replacement {
    int directory; /* held open, so that a change of the working directory does no harm */
    pid_t owner;
    bool exclusive;
    char target[NAME_MAX + 1], temporary[NAME_MAX + 1];
};

static char *last_part(char *name)
{
    char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

/* A link stays a link, and its target is replaced. Returns an errno. */
static int follow_links(char name[PATH_MAX])
{
    char target[PATH_MAX];
    for (int links = 0; links < MOST_LINKS; links++) {
        ssize_t length = readlink(name, target, sizeof target - 1);
        if (length < 0)
            return errno == EINVAL || errno == ENOENT ? 0 : errno;
        target[length] = '\0';
        char *replaced = *target == '/' ? name : last_part(name);
        if (replaced - name + length >= PATH_MAX)
            return ENAMETOOLONG;
        memcpy(replaced, target, (size_t)length + 1);
    }
    return ELOOP;
}

/* Returns an errno. */
static int open_directory(struct replacement *self, const char *given)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s", given);
    int number = follow_links(name);
    if (number)
        return number;
    char *target = last_part(name);
    if (!*target || strlen(target) > NAME_MAX)
        return *target ? ENAMETOOLONG : ENOENT;
    memcpy(self->target, target, strlen(target) + 1);
    *target = '\0';
    self->directory = (int)TEMP_FAILURE_RETRY(open(*name ? name : ".", O_PATH | O_DIRECTORY | O_CLOEXEC));
    return self->directory < 0 ? errno : 0;
}

/* Returns an errno. The name needs no secrecy, since O_EXCL opens nothing that another has made. */
static int create_temporary(struct replacement *self, unsigned flags, mode_t mode, int *descriptor)
{
    static atomic_uint made;
    int access_mode = flags & MLEAK_IO_READ ? O_RDWR : O_WRONLY;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        snprintf(self->temporary, sizeof self->temporary, ".%.*s.%x-%x-%lx.tmp", SHOWN_NAME, self->target,
                 (unsigned)self->owner, made++, (unsigned long)now.tv_nsec);
        *descriptor =
            openat(self->directory, self->temporary, access_mode | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (*descriptor >= 0)
            return 0;
        if (errno != EEXIST && errno != EINTR)
            break;
    }
    return errno;
}

static void release(struct replacement *self)
{
    if (self->directory >= 0)
        close(self->directory);
    free(self);
}

mleak_io_code replacement_begin(const char *path, const char *name, unsigned flags,
                                struct replacement **replacement, int *descriptor,
                                struct mleak_io_error *error)
{
    struct stat old;
    bool exists = stat(name, &old) == 0;
    if (!exists && errno != ENOENT)
        return io_fail_system(error, path, errno);
    if (exists && (flags & MLEAK_IO_EXCLUSIVE))
        return io_fail_system(error, path, EEXIST);
    if (exists && !S_ISREG(old.st_mode))
        return MLEAK_IO_OK;
    struct replacement *self = malloc(sizeof *self);
    if (!self)
        return io_fail_memory(error, path);
    *self = (struct replacement){.directory = -1, .owner = getpid(), .exclusive = flags & MLEAK_IO_EXCLUSIVE};
    int number = open_directory(self, name);
    if (!number)
        number = create_temporary(self, flags, exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE, descriptor);
    if (number) {
        release(self);
        return io_fail_system(error, path, number);
    }
    /* Undoes the umask. Some file systems have no modes, and then the narrower one stays. */
    if (exists)
        fchmod(*descriptor, old.st_mode & ACCESSPERMS);
    *replacement = self;
    return MLEAK_IO_OK;
}

static bool synchronise(int descriptor)
{
    return TEMP_FAILURE_RETRY(fsync(descriptor)) == 0 || errno == EINVAL || errno == ENOTSUP;
}

/* The new name is not safe from a power cut until its directory is written too. */
static mleak_io_code synchronise_directory(const struct replacement *self, const char *path,
                                           struct mleak_io_error *error)
{
    int descriptor = openat(self->directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return MLEAK_IO_OK; /* it may allow writing without reading */
    int number = synchronise(descriptor) ? 0 : errno;
    close(descriptor);
    char text[128];
    if (number)
        return io_fail(error, MLEAK_IO_UNKNOWN, path, "it was replaced, but that may not be on the disk: %s",
                       strerror_r(number, text, sizeof text));
    return MLEAK_IO_OK;
}

mleak_io_code replacement_commit(struct replacement *self, const char *path, int descriptor,
                                 struct mleak_io_error *error)
{
    if (!synchronise(descriptor)) {
        int number = errno;
        replacement_abandon(self, descriptor);
        return io_fail_system(error, path, number);
    }
    mleak_io_code code = local_close_descriptor(path, descriptor, error);
    if (!code &&
        (self->exclusive ? rename_unless_taken(self->directory, self->temporary, self->target)
                         : renameat(self->directory, self->temporary, self->directory, self->target)))
        code = io_fail_system(error, path, errno);
    if (code)
        unlinkat(self->directory, self->temporary, 0);
    else
        code = synchronise_directory(self, path, error);
    release(self);
    return code;
}

void replacement_abandon(struct replacement *self, int descriptor)
{
    close(descriptor);
    /* A forked worker must leave its parent's file alone. */
    if (self->owner == getpid())
        unlinkat(self->directory, self->temporary, 0);
    release(self);
}
