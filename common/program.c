#include "common/program.h"

#include "common/folder.h"
#include "common/system.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DEEPEST_SCRIPT = 4, LONGEST_FIRST_LINE = 256 };

extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

static bool is_executable(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_mode & 0111;
}

bool find_program(const char *name, bool searching, char *path)
{
    searching &= !strchr(name, '/');
    const char *folders = variable("PATH") ? variable("PATH") : "/bin:/usr/bin";
    for (size_t length; searching; folders += length + 1) {
        length = strcspn(folders, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", (int)length, folders, length ? "/" : "", name);
        if (is_executable(path))
            return true;
        if (!folders[length])
            break;
    }
    snprintf(path, PATH_MAX, "%s", name);
    return !searching && is_executable(path);
}

static bool read_at(int fd, void *data, size_t size, uint64_t offset)
{
    return syscall(SYS_pread64, fd, data, size, offset) == (long)size;
}

static enum mleak_obstacle obstacle_in_elf(int fd)
{
    ElfW(Ehdr) header;
    if (!read_at(fd, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return MLEAK_OBSTACLE_NONE;
    if (header.e_ident[EI_CLASS] != own_header.e_ident[EI_CLASS] || header.e_machine != own_header.e_machine)
        return MLEAK_OBSTACLE_FOREIGN;
    ElfW(Phdr) segment;
    for (size_t i = 0; i < header.e_phnum; i++) {
        char loader[64] = "";
        if (!read_at(fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment) ||
            segment.p_type != PT_INTERP)
            continue;
        read_at(fd, loader, sizeof loader - 1, segment.p_offset);
        return strstr(loader, "ld-musl") ? MLEAK_OBSTACLE_FOREIGN : MLEAK_OBSTACLE_NONE;
    }
    return MLEAK_OBSTACLE_STATIC;
}

/* The loader then ignores LD_PRELOAD. */
static bool gains_an_id(const char *path)
{
    struct stat file = {0};
    stat(path, &file);
    return (file.st_mode & S_ISUID ? file.st_uid : geteuid()) != getuid() ||
           (file.st_mode & S_ISGID ? file.st_gid : getegid()) != getgid();
}

static const char *name_in(const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length);
    return slash ? slash + 1 : path;
}

/* python, python3.12, python3.14t or pypy3, and not python3-config. */
static bool is_called_python(const char *path, size_t length)
{
    const char *name = name_in(path, length);
    size_t stem = strncmp(name, "python", 6) == 0 ? 6 : strncmp(name, "pypy", 4) == 0 ? 4 : 0;
    return stem && name + stem + strspn(name + stem, "0123456789.dmt") == path + length;
}

bool mentions_python(const char *command)
{
    static const char separators[] = " \t\n;&|()'\"";
    for (size_t length; *(command += strspn(command, separators)); command += length)
        if (is_called_python(command, length = strcspn(command, separators)))
            return true;
    return false;
}

static bool runs_its_arguments(const char *path)
{
    static const char *const names[] = {"sh", "bash", "dash", "zsh", "env"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name_in(path, strlen(path)), names[i]) == 0)
            return true;
    return false;
}

static bool is_python(const char *path, int fd)
{
    char link[32], target[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, target, sizeof target - 1);
    return is_called_python(path, strlen(path)) || (length > 0 && is_called_python(target, (size_t)length));
}

/* Replaces `path` with the interpreter that it names, if it is a script. */
static bool follow_script(int fd, char *path, struct mleak_start *start)
{
    char line[LONGEST_FIRST_LINE] = "", *rest;
    read_at(fd, line, sizeof line - 1, 0);
    line[strcspn(line, "\r\n")] = '\0';
    char *word = strncmp(line, "#!", 2) == 0 ? strtok_r(line + 2, " \t", &rest) : NULL;
    if (!word)
        return false;
    snprintf(path, PATH_MAX, "%s", word);
    start->flags |= mentions_python(rest) ? MLEAK_START_PYTHON : 0; /* as in `#!/usr/bin/env python` */
    return true;
}

static void inspect(const char *program, struct mleak_start *start)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", program);
    for (int depth = 0, is_script = true; is_script && depth <= DEEPEST_SCRIPT; depth++) {
        int fd = is_executable(path) ? raw_open(path, O_RDONLY) : -1;
        start->flags |= is_python(path, fd) ? MLEAK_START_PYTHON : 0;
        is_script = follow_script(fd, path, start);
        if (!is_script)
            start->obstacle = gains_an_id(path) ? MLEAK_OBSTACLE_SET_ID : obstacle_in_elf(fd);
        raw_close(fd);
    }
}

void describe_start(const char *path, char *const *arguments, struct mleak_start *start)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    start->inherited_peak = (uint64_t)usage.ru_maxrss * 1024;
    size_t length = strlen(path), room = sizeof start->program - 1;
    memcpy(start->program, path + (length > room ? length - room : 0), (length > room ? room : length) + 1);
    inspect(path, start);
    for (; runs_its_arguments(path) && arguments && *arguments; arguments++)
        start->flags |= mentions_python(*arguments) ? MLEAK_START_PYTHON : 0;
}
