#include "common/folder.h"

#include "capture/format.h"
#include "common/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

const char *variable(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return (*entry)[length + 1] ? *entry + length + 1 : NULL;
    return NULL;
}

void default_directory(char *path)
{
    const char *temporary = variable("TMPDIR");
    snprintf(path, PATH_MAX, "%s/mleak-%u", temporary && temporary[0] == '/' ? temporary : "/tmp", geteuid());
}

bool is_private_directory(const char *path)
{
    struct stat found;
    errno = EACCES;
    return lstat(path, &found) == 0 && S_ISDIR(found.st_mode) && found.st_uid == geteuid() &&
           !(found.st_mode & 077);
}

bool create_with_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

static bool create_directory(const char *directory, char *path)
{
    enum { ROOM_FOR_NAMES = 256 };
    if (!directory) {
        default_directory(path);
        return (mkdir(path, 0700) == 0 || errno == EEXIST) && is_private_directory(path);
    }
    /* Absolute, because the program may change directory. */
    size_t length = directory[0] != '/' && getcwd(path, PATH_MAX - 1) ? strlen(path) : 0;
    length += (size_t)snprintf(path + length, PATH_MAX - length, "%s%s", length ? "/" : "", directory);
    errno = ENAMETOOLONG;
    return length < PATH_MAX - ROOM_FOR_NAMES && create_with_parents(path);
}

bool create_tree_folder(const char *directory, char *folder)
{
    if (!create_directory(directory, folder))
        return false;
    char host[MLEAK_HOST_SIZE];
    host_name(host, sizeof host);
    size_t length = strlen(folder);
    snprintf(folder + length, PATH_MAX - length, "/run-%" PRIu64 "-%s-%d", time_ns(CLOCK_REALTIME) / 1000,
             host, getpid());
    if (mkdir(folder, 0777) == 0)
        return true;
    folder[length] = '\0';
    return false;
}

void format_tree_token(char *token, size_t size, const char *prefix, const char *folder)
{
    char host[MLEAK_HOST_SIZE];
    host_name(host, sizeof host);
    snprintf(token, size, "%s%d@%s:%s", prefix, getpid(), host, folder);
}

static void write_note(const char *folder, int pid, const char *suffix, const void *note, size_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d-%" PRIu64 "%s", folder, pid, time_ns(CLOCK_REALTIME), suffix);
    int fd = raw_open(path, O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return;
    if (!raw_write_all(fd, note, size))
        unlink(path);
    raw_close(fd);
}

void write_death_note(const char *folder, int pid, int signal)
{
    struct mleak_death note = {.version = MLEAK_DEATH_VERSION,
                               .pid = pid,
                               .machine = machine_identity(),
                               .noticed_ns = time_ns(CLOCK_REALTIME),
                               .oom_kills = cgroup_oom_kills(),
                               .signal = signal};
    memcpy(note.magic, MLEAK_DEATH_MAGIC, sizeof note.magic);
    write_note(folder, pid, MLEAK_DEATH_SUFFIX, &note, sizeof note);
}

struct mleak_child child_note(const struct mleak_outcome *outcome)
{
    struct mleak_child note = {
        .version = MLEAK_CHILD_VERSION, .machine = machine_identity(), .outcome = *outcome};
    memcpy(note.magic, MLEAK_CHILD_MAGIC, sizeof note.magic);
    return note;
}

void write_child_note(const char *folder, const struct mleak_start *start,
                      const struct mleak_outcome *outcome)
{
    struct mleak_child note = child_note(outcome);
    note.start = *start;
    write_note(folder, start->pid, MLEAK_CHILD_SUFFIX, &note, sizeof note);
}
