#include "common/system.h"

#include "capture/format.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

int raw_open(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666);
}

void raw_close(int fd)
{
    syscall(SYS_close, fd);
}

bool raw_write_all(int fd, const void *data, size_t length)
{
    for (size_t done = 0; done < length;) {
        long wrote = syscall(SYS_write, fd, (const char *)data + done, length - done);
        if (wrote < 0 && errno != EINTR)
            return false;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    return true;
}

long read_small_file(const char *path, char *text, size_t size)
{
    int fd = raw_open(path, O_RDONLY);
    if (fd < 0)
        return -1;
    size_t length = 0;
    long got;
    while (length < size - 1 && (got = syscall(SYS_read, fd, text + length, size - 1 - length)) > 0)
        length += (size_t)got;
    raw_close(fd);
    text[length] = '\0';
    return (long)length;
}

int64_t field_after(const char *text, const char *key)
{
    for (const char *found = text; (found = strstr(found, key)); found++)
        if (found == text || found[-1] == '\n')
            return strtoll(found + strlen(key), NULL, 10);
    return -1;
}

uint64_t time_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

uint64_t machine_identity(void)
{
    /* Old versions of gVisor have no id for the boot, and give the namespace a new number at each look. */
    char boot[MLEAK_HOST_SIZE] = "";
    struct stat namespace = {0}, again = {0};
    if (read_small_file("/proc/sys/kernel/random/boot_id", boot, sizeof boot) <= 0)
        host_name(boot, sizeof boot);
    stat("/proc/self/ns/pid", &namespace);
    stat("/proc/self/ns/pid", &again);
    return mleak_hash(namespace.st_ino == again.st_ino ? namespace.st_ino : 0, boot, strlen(boot));
}

void host_name(char *name, size_t size)
{
    struct utsname system = {0};
    uname(&system);
    snprintf(name, size, "%s", system.nodename);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '.')
            *letter = '-';
}

uint64_t stat_field(const char *text, int number)
{
    /* The second field is the program's name, which may hold spaces and parentheses. */
    const char *field = strrchr(text, ')');
    for (int passed = 2; field && passed < number; passed++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

bool stat_shows_an_end(const char *text)
{
    enum { FLAGS_FIELD = 9, PF_EXITING = 4 };
    const char *name_end = strrchr(text, ')');
    return !name_end || name_end[2] == 'Z' || stat_field(text, FLAGS_FIELD) & PF_EXITING;
}

uint64_t process_start_time(int pid)
{
    enum { START_FIELD = 22 };
    char path[32] = "/proc/self/stat", text[1024];
    if (pid)
        snprintf(path, sizeof path, "/proc/%d/stat", pid);
    bool lives = read_small_file(path, text, sizeof text) > 0 && !stat_shows_an_end(text);
    return lives ? stat_field(text, START_FIELD) : 0;
}

static int64_t group_field(const char *groups, const char *controller, const char *mount, const char *file,
                           const char *key)
{
    const char *group = strstr(groups, controller);
    if (!group)
        return -1;
    group += strlen(controller);
    char path[PATH_MAX], text[2048];
    snprintf(path, sizeof path, "%s%.*s/%s", mount, (int)strcspn(group, "\n"), group, file);
    if (read_small_file(path, text, sizeof text) < 0) {
        /* A container often has its own group mounted as the root. */
        snprintf(path, sizeof path, "%s/%s", mount, file);
        if (read_small_file(path, text, sizeof text) < 0)
            return -1;
    }
    return field_after(text, key);
}

int64_t cgroup_oom_kills(void)
{
    char groups[4096];
    if (read_small_file("/proc/self/cgroup", groups, sizeof groups) < 0)
        return -1;
    int64_t kills =
        group_field(groups, ":memory:", "/sys/fs/cgroup/memory", "memory.oom_control", "oom_kill ");
    return kills >= 0 ? kills : group_field(groups, "0::", "/sys/fs/cgroup", "memory.events", "oom_kill ");
}

/* Each group above the caller's limits it too. */
static uint64_t least_limit(const char *groups, const char *controller, const char *mount, const char *file)
{
    uint64_t least = UINT64_MAX;
    const char *group = strstr(groups, controller);
    if (!group)
        return least;
    group += strlen(controller);
    for (int length = (int)strcspn(group, "\n"); length >= 0; length--) {
        char path[PATH_MAX], text[32];
        if (!strchr("/\n", group[length]))
            continue;
        snprintf(path, sizeof path, "%s%.*s/%s", mount, length, group, file);
        uint64_t limit = read_small_file(path, text, sizeof text) > 0 ? strtoull(text, NULL, 10) : 0;
        least = limit && limit < least ? limit : least;
    }
    return least;
}

uint64_t memory_limit(void)
{
    char groups[4096] = "";
    read_small_file("/proc/self/cgroup", groups, sizeof groups);
    uint64_t limit = least_limit(groups, ":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes");
    if (limit == UINT64_MAX)
        limit = least_limit(groups, "0::", "/sys/fs/cgroup", "memory.max");
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return limit < machine ? limit : machine;
}

/* Files' pages are left out, as the kernel drops them before it kills anything. */
static int64_t cgroup_memory_used(void)
{
    char groups[4096] = "";
    read_small_file("/proc/self/cgroup", groups, sizeof groups);
    int64_t used = group_field(groups, ":memory:", "/sys/fs/cgroup/memory", "memory.stat", "total_rss ");
    if (used >= 0)
        return used + group_field(groups, ":memory:", "/sys/fs/cgroup/memory", "memory.stat", "total_shmem ");
    return group_field(groups, "0::", "/sys/fs/cgroup", "memory.stat", "anon ") +
           group_field(groups, "0::", "/sys/fs/cgroup", "memory.stat", "shmem ");
}

int64_t memory_headroom(void)
{
    char text[512] = "";
    read_small_file("/proc/meminfo", text, sizeof text);
    int64_t available = 1024 * field_after(text, "MemAvailable:"),
            allowed = (int64_t)memory_limit() - cgroup_memory_used();
    return available >= 0 && available < allowed ? available : allowed;
}

void offer_to_oom_killer(void)
{
    int fd = raw_open("/proc/self/oom_score_adj", O_WRONLY);
    if (fd >= 0) {
        raw_write_all(fd, "1000", 4);
        raw_close(fd);
    }
}

bool is_library_file(const char *path)
{
    static const char *const marks[] = {"/site-packages/",
                                        "/dist-packages/",
                                        "/lib/python3",
                                        "/lib64/python3",
                                        /* Code that frameworks generate */ "/__autograph_generated_",
                                        "/torchinductor_"};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (strstr(path, marks[i]))
            return true;
    /* Generated code such as <frozen os>. What `python -c` runs is also <string>, but so is every dataclass.
     */
    return path[0] == '<' && strcmp(path, "<stdin>") != 0 && strncmp(path, "<ipython", 8) != 0;
}
