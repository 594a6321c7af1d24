#include "shim/writer/file.h"

#include "capture/format.h"
#include "common/system.h"
#include "shim/base/pages.h"
#include "shim/base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum { SMALLEST_STEP = 16 << 10, LARGEST_STEP = 1 << 20 };

static struct {
    char *memory;
    size_t limit, reserved;
    bool mapped, published;
    char final_path[PATH_MAX], draft_path[PATH_MAX];
} file;

static const char *current_path(void)
{
    return file.published ? file.final_path : file.draft_path;
}

/* Going past RLIMIT_FSIZE would raise SIGXFSZ. */
static bool within_size_limit(size_t length)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && length <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

static bool allocate_by_descriptor(size_t from, size_t to)
{
    int fd = raw_open(current_path(), O_RDWR);
    if (fd < 0)
        return false;
    errno = posix_fallocate(fd, (off_t)from, (off_t)(to - from));
    raw_close(fd);
    return errno == 0;
}

/* Touching a page that the disk has no room for would raise SIGBUS, so the kernel is asked to fault the pages
 * in and report failure. That needs no descriptor, of which a leaking program may have none left. */
static bool extend(size_t from, size_t to)
{
    if (!within_size_limit(to) || truncate(current_path(), (off_t)to) != 0)
        return false;
    if (madvise(file.memory + from, to - from, MADV_POPULATE_WRITE) == 0)
        return true;
    if (errno == EINVAL) /* before Linux 5.14 */
        return allocate_by_descriptor(from, to);
    errno = ENOSPC;
    return false;
}

enum reservation file_reserve(size_t length)
{
    if (length <= file.reserved)
        return RESERVED;
    if (length > file.limit)
        return OVER_LIMIT;
    size_t page = (size_t)getpagesize(), step = MIN(MAX(file.reserved / 4, SMALLEST_STEP), LARGEST_STEP);
    size_t wanted = MIN((MAX(length, file.reserved + step) + page - 1) / page * page, file.limit);
    if (!extend(file.reserved, wanted))
        return REFUSED;
    file.reserved = wanted;
    return RESERVED;
}

void *file_create(const char *folder, size_t limit, size_t length)
{
    char host[MLEAK_HOST_SIZE], stem[MLEAK_HOST_SIZE + 40];
    host_name(host, sizeof host);
    snprintf(stem, sizeof stem, "%d-%" PRIu64 "-%s", getpid(), time_ns(CLOCK_REALTIME), host);
    snprintf(file.final_path, PATH_MAX, "%s/%s" MLEAK_CAPTURE_SUFFIX, folder, stem);
    snprintf(file.draft_path, PATH_MAX, "%s/%s" MLEAK_UNFINISHED_SUFFIX, folder, stem);
    int fd = raw_open(file.draft_path, O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0)
        return NULL;
    file.limit = limit;
    file.memory = raw_map(NULL, file.limit, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
    raw_close(fd);
    file.published = false;
    file.mapped = file.memory != NULL;
    if (!file.mapped)
        file.memory = pages_allocate(file.limit);
    file.reserved = file.mapped ? 0 : file.limit;
    return file.memory && file_reserve(length) == RESERVED ? file.memory : NULL;
}

const char *file_path(void)
{
    return file.final_path;
}

size_t file_reserved(void)
{
    return file.reserved;
}

bool file_is_mapped(void)
{
    return file.mapped;
}

bool file_write(size_t length)
{
    int fd = within_size_limit(length) ? raw_open(file.draft_path, O_WRONLY | O_CREAT | O_TRUNC) : -1;
    if (fd < 0)
        return false;
    bool written = raw_write_all(fd, file.memory, length);
    /* A network file system reports a failed write only here. */
    written = syscall(SYS_close, fd) == 0 && written;
    return written && rename(file.draft_path, file.final_path) == 0;
}

bool file_publish(size_t length)
{
    file.published = file.mapped ? rename(file.draft_path, file.final_path) == 0 : file_write(length);
    return file.published;
}

void file_finish(size_t length)
{
    if (!file.mapped)
        file_write(length);
    else if (truncate(file.final_path, (off_t)length) == 0)
        file.reserved = length;
}

void file_release_room(void)
{
    size_t page = (size_t)getpagesize(), length = ((const struct mleak_header *)file.memory)->length;
    size_t kept = (length + page - 1) / page * page;
    if (kept < file.limit)
        raw_unmap(file.memory + kept, file.limit - kept);
    file.limit = file.reserved = kept;
}

void file_detach(void)
{
    if (file.memory)
        raw_map(file.memory, file.limit, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
    file.reserved = file.limit;
    file.final_path[0] = file.draft_path[0] = '\0';
}
