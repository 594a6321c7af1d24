#include "common/folder.h"

#include "capture/format.h"
#include "common/scheduler.h"
#include "common/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROOM_FOR_NAMES = 256 };

void default_directory(char *path)
{
    const char *temporary = variable("TMPDIR");
    snprintf(path, PATH_MAX, "%s/mleak-%u", temporary && temporary[0] == '/' ? temporary : "/tmp", geteuid());
}

void directory_for_jobs(const char *submitted_from, char *path)
{
    snprintf(path, PATH_MAX, "%s/mleak-captures-%u", submitted_from, geteuid());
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

static bool create_private_directory(const char *path)
{
    return (mkdir(path, 0700) == 0 || errno == EEXIST) && is_private_directory(path);
}

/* A node's own /tmp is out of the other nodes' sight, and may be wiped when the job ends. The folder that
 * gets the job's output is neither. */
static bool create_beside_jobs_output(char *path)
{
    const char *submitted_from = scheduled_job().directory;
    if (!submitted_from || strlen(submitted_from) >= PATH_MAX - 2 * ROOM_FOR_NAMES)
        return false;
    directory_for_jobs(submitted_from, path);
    return create_private_directory(path) && access(path, W_OK) == 0;
}

static bool create_directory(const char *directory, char *path)
{
    if (!directory && create_beside_jobs_output(path))
        return true;
    if (!directory) {
        default_directory(path);
        return create_private_directory(path);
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

bool list_under_job(const char *folder, const char *id, char *job_folder)
{
    const char *name = strrchr(folder, '/');
    char target[NAME_MAX + sizeof "../"];
    if (!name || strlen(folder) + strlen(id) + sizeof "/" JOB_PREFIX > PATH_MAX)
        return false;
    int length = snprintf(job_folder, PATH_MAX, "%.*s/" JOB_PREFIX "%s", (int)(name - folder), folder, id);
    mkdir(job_folder, 0777);
    snprintf(job_folder + length, PATH_MAX - (size_t)length, "%s", name);
    snprintf(target, sizeof target, "..%s", name);
    bool is_listed = symlink(target, job_folder) == 0 || errno == EEXIST;
    job_folder[length] = '\0';
    return is_listed;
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
