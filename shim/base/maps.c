#include "shim/base/maps.h"

#include "common/system.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct lines {
    int fd;
    size_t start, end;
    char text[2 * PATH_MAX];
};

static char *next_line(struct lines *lines)
{
    for (;;) {
        char *line = lines->text + lines->start, *newline = memchr(line, '\n', lines->end - lines->start);
        if (newline) {
            *newline = '\0';
            lines->start = (size_t)(newline + 1 - lines->text);
            return line;
        }
        lines->end -= lines->start;
        lines->start = 0;
        memmove(lines->text, line, lines->end);
        long got = syscall(SYS_read, lines->fd, lines->text + lines->end, sizeof lines->text - lines->end);
        if (got <= 0)
            return NULL;
        lines->end += (size_t)got;
    }
}

/* "7f00-7f10 rw-p 00000000 00:00 0    /path" */
static struct mapping parse_heading(char *line, char *path)
{
    struct mapping mapping = {.path = path};
    mapping.start = strtoull(line, &line, 16);
    mapping.end = strtoull(line + 1, &line, 16);
    mapping.readable = line[1] == 'r';
    mapping.writable = line[2] == 'w';
    mapping.executable = line[3] == 'x';
    mapping.shared = line[4] == 's';
    mapping.offset = strtoull(line + 5, &line, 16);
    for (int field = 0; field < 2; field++)
        line += 1 + strcspn(line + 1, " ");
    snprintf(path, PATH_MAX, "%s", line + strspn(line, " "));
    return mapping;
}

/* Returns true at the last line of a mapping's details. */
static bool parse_detail(const char *line, struct mapping *mapping)
{
    const char *value = strchr(line, ':');
    if (strncmp(line, "Rss:", 4) == 0 || strncmp(line, "Swap:", 5) == 0)
        mapping->present_kib += strtoull(value + 1, NULL, 10);
    if (strncmp(line, "Anonymous:", 10) == 0)
        mapping->anonymous_kib = strtoull(value + 1, NULL, 10);
    if (strncmp(line, "VmFlags:", 8) != 0)
        return false;
    mapping->device = strstr(line, " io") || strstr(line, " pf");
    return true;
}

bool maps_visit(bool details, bool (*visit)(const struct mapping *, void *), void *context)
{
    struct lines lines = {.fd = raw_open(details ? "/proc/self/smaps" : "/proc/self/maps", O_RDONLY)};
    if (lines.fd < 0)
        return false;
    char path[PATH_MAX];
    struct mapping mapping = {.path = ""};
    for (char *line; (line = next_line(&lines));) {
        bool heading = line[0] < 'A' || line[0] > 'Z';
        if (heading)
            mapping = parse_heading(line, path);
        bool complete = heading ? !details : parse_detail(line, &mapping);
        if (complete && !visit(&mapping, context))
            break;
    }
    raw_close(lines.fd);
    return true;
}
