#include "common/system.h"

#include "capture/format.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

const char *variable(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return (*entry)[length + 1] ? *entry + length + 1 : NULL;
    return NULL;
}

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

uint64_t clock_tick_ns(void)
{
    return 1000000000 / (uint64_t)sysconf(_SC_CLK_TCK);
}

uint64_t process_started_ns(int pid)
{
    uint64_t ticks = process_start_time(pid);
    return ticks ? time_ns(CLOCK_REALTIME) - time_ns(CLOCK_BOOTTIME) + ticks * clock_tick_ns() : 0;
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

struct memory_controller {
    const char *name, *mount, *limit_file;
    /* Files' pages are left out, as the kernel drops them before it kills anything. */
    const char *private_field, *shared_field;
};

struct allowance {
    int64_t limit, left;
};

static void apply_group(struct allowance *allowance, const struct memory_controller *controller,
                        const char *group, int length, bool with_use)
{
    char path[PATH_MAX], text[2048];
    snprintf(path, sizeof path, "%s%.*s/%s", controller->mount, length, group, controller->limit_file);
    int64_t limit = read_small_file(path, text, sizeof text) > 0 ? strtoll(text, NULL, 10) : 0, used = 0;
    if (limit <= 0)
        return;
    snprintf(path, sizeof path, "%s%.*s/memory.stat", controller->mount, length, group);
    if (with_use && read_small_file(path, text, sizeof text) > 0)
        used = MAX(field_after(text, controller->private_field), 0) +
               MAX(field_after(text, controller->shared_field), 0);
    *allowance = (struct allowance){MIN(allowance->limit, limit), MIN(allowance->left, limit - used)};
}

/* Each group above the caller's limits it too, together with all else that is in that group. */
static struct allowance memory_allowance(bool with_use)
{
    static const struct memory_controller controllers[] = {
        {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss ", "total_shmem "},
        {"0::", "/sys/fs/cgroup", "memory.max", "anon ", "shmem "}};
    int64_t machine = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    struct allowance allowance = {machine, machine};
    char groups[4096] = "";
    read_small_file("/proc/self/cgroup", groups, sizeof groups);
    for (size_t i = 0; i < sizeof controllers / sizeof *controllers; i++) {
        const char *group = strstr(groups, controllers[i].name);
        if (!group)
            continue;
        group += strlen(controllers[i].name);
        for (int length = (int)strcspn(group, "\n"); length >= 0; length--)
            if (strchr("/\n", group[length]))
                apply_group(&allowance, &controllers[i], group, length, with_use);
    }
    return allowance;
}

uint64_t memory_limit(void)
{
    return (uint64_t)memory_allowance(false).limit;
}

int64_t memory_headroom(void)
{
    char text[512] = "";
    read_small_file("/proc/meminfo", text, sizeof text);
    int64_t available = 1024 * field_after(text, "MemAvailable:"), left = memory_allowance(true).left;
    return available >= 0 ? MIN(available, left) : left;
}

void offer_to_oom_killer(void)
{
    int fd = raw_open("/proc/self/oom_score_adj", O_WRONLY);
    if (fd >= 0) {
        raw_write_all(fd, "1000", 4);
        raw_close(fd);
    }
}
