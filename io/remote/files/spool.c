#include "io/remote/files/spool.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 4096, LARGEST_GROWTH = 8 << 20 };

void spool_init(struct spool *spool, const char *path)
{
    *spool = (struct spool){.path = path, .memory.holds_writes = true, .fd = -1};
}

void spool_empty(struct spool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    spool->fd = -1;
    spool->length = 0;
}

void spool_free(struct spool *spool)
{
    spool_empty(spool);
    block_free(&spool->memory);
}

struct payload spool_payload(const struct spool *spool)
{
    return (struct payload){.data = spool->memory.data, .fd = spool->fd, .length = spool->length};
}

bool spool_fits(struct spool *spool, uint64_t length)
{
    if (spool->fd >= 0 || length > budget_limit())
        return false;
    size_t capacity = FIRST_CAPACITY;
    while (capacity < length)
        capacity += capacity < LARGEST_GROWTH ? capacity : LARGEST_GROWTH;
    return length <= spool->memory.capacity ||
           block_resize(&spool->memory, capacity, (size_t)spool->length, EVICT_ANY);
}

static const char *temporary_folder(void)
{
    const char *folder = variable("TMPDIR");
    return folder ? folder : "/tmp";
}

static mleak_io_code fail_on_disk(const struct spool *spool, int number, struct mleak_io_error *error)
{
    char reason[128];
    return io_fail(error, MLEAK_IO_RESOURCE_EXHAUSTED, spool->path,
                   "cannot keep the upload in %s (%s); set TMPDIR, or raise MLEAK_REMOTE_MEMORY",
                   temporary_folder(), strerror_r(number, reason, sizeof reason));
}

static mleak_io_code write_file(const struct spool *spool, uint64_t offset, const char *data, size_t size,
                                struct mleak_io_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(spool->fd, data + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return fail_on_disk(spool, errno, error);
        done += count > 0 ? (size_t)count : 0;
    }
    return MLEAK_IO_OK;
}

static mleak_io_code move_to_file(struct spool *spool, struct mleak_io_error *error)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/mleak-upload-XXXXXX", temporary_folder());
    spool->fd = mkostemp(name, O_CLOEXEC);
    if (spool->fd < 0)
        return fail_on_disk(spool, errno, error);
    unlink(name);
    mleak_io_code code = write_file(spool, 0, spool->memory.data, (size_t)spool->length, error);
    if (code == MLEAK_IO_OK) {
        block_free(&spool->memory);
    } else {
        close(spool->fd);
        spool->fd = -1;
    }
    return code;
}

static mleak_io_code make_room(struct spool *spool, uint64_t length, struct mleak_io_error *error)
{
    return spool->fd >= 0 || spool_fits(spool, length) ? MLEAK_IO_OK : move_to_file(spool, error);
}

mleak_io_code spool_resize(struct spool *spool, uint64_t length, struct mleak_io_error *error)
{
    if (length > spool->length)
        IO_TRY(make_room(spool, length, error));
    if (spool->fd >= 0 && ftruncate(spool->fd, (off_t)length) != 0)
        return fail_on_disk(spool, errno, error);
    if (spool->fd < 0 && length > spool->length)
        memset(spool->memory.data + spool->length, 0, (size_t)(length - spool->length));
    spool->length = length;
    return MLEAK_IO_OK;
}

mleak_io_code spool_write(struct spool *spool, uint64_t offset, const void *data, size_t size,
                          struct mleak_io_error *error)
{
    if (size == 0)
        return MLEAK_IO_OK;
    if (offset > spool->length)
        IO_TRY(spool_resize(spool, offset, error));
    if (offset + size > spool->length)
        IO_TRY(make_room(spool, offset + size, error));
    if (spool->fd >= 0)
        IO_TRY(write_file(spool, offset, data, size, error));
    else
        memcpy(spool->memory.data + offset, data, size);
    if (offset + size > spool->length)
        spool->length = offset + size;
    return MLEAK_IO_OK;
}
