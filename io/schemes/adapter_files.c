#include "io/schemes/adapter.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { SHOWN_NAME = 100 };

struct adapted {
    struct handle base;
    const struct registration *owner;
    void *file;
    const char *path;

    /* For an atomic write that the file system leaves to the library. */
    char *temporary;
    pid_t writer;
    bool overwrites;
};

static struct adapted *adapted_of(struct handle *handle)
{
    return (struct adapted *)handle;
}

static void release(struct adapted *self)
{
    free(self->temporary);
    free(self);
}

static bool is_atomic_by_rename(const struct mleak_io_filesystem *table, unsigned flags)
{
    return flags & MLEAK_IO_ATOMIC & ~table->open_flags;
}

static mleak_io_code check_flags(const struct mleak_io_filesystem *table, const char *path, unsigned flags,
                                 struct mleak_io_error *error)
{
    static const struct {
        unsigned flag;
        const char *action;
    } actions[] = {{MLEAK_IO_WRITE, "write: it is read-only"},
                   {MLEAK_IO_CREATE, "create files"},
                   {MLEAK_IO_TRUNCATE, "empty files"},
                   {MLEAK_IO_APPEND, "append"},
                   {MLEAK_IO_EXCLUSIVE, "create files exclusively"},
                   {MLEAK_IO_ATOMIC, "replace files atomically, as copying into it needs"}};
    if (is_atomic_by_rename(table, flags) && table->rename && table->remove)
        flags &= ~(MLEAK_IO_ATOMIC | MLEAK_IO_EXCLUSIVE);
    for (size_t i = 0; i < sizeof actions / sizeof *actions; i++)
        if (flags & actions[i].flag & ~table->open_flags)
            return fail_unsupported(error, path, actions[i].action);
    return MLEAK_IO_OK;
}

/* Refuses at once what the rename would refuse only when everything has been written. */
static mleak_io_code check_target(const struct adapted *self, struct mleak_io_error *error)
{
    struct mleak_io_stat stat = {0};
    mleak_io_code code = self->owner->adapter.stat(self->path, &stat, error);
    if (code)
        return code == MLEAK_IO_NOT_FOUND ? MLEAK_IO_OK : code;
    if (!self->overwrites)
        return io_fail_exists(error, self->path);
    return stat.is_directory ? io_fail_system(error, self->path, EISDIR) : MLEAK_IO_OK;
}

/* The name is random, since other machines may write to the same directory. */
static mleak_io_code name_temporary(struct adapted *self, struct mleak_io_error *error)
{
    const char *name = strrchr(self->path, '/') + 1;
    uint64_t number;
    if (getentropy(&number, sizeof number) != 0)
        return io_fail_system(error, self->path, errno);
    size_t size = strlen(self->path) + sizeof "..0123456789abcdef.tmp";
    if (!(self->temporary = malloc(size)))
        return io_fail_memory(error, self->path);
    /* A long name is left out, since a cut could split a character. */
    snprintf(self->temporary, size, "%.*s.%s.%016" PRIx64 ".tmp", (int)(name - self->path), self->path,
             strlen(name) <= SHOWN_NAME ? name : "", number);
    return MLEAK_IO_OK;
}

static mleak_io_code start(struct adapted *self, unsigned flags, struct mleak_io_error *error)
{
    const struct registration *owner = self->owner;
    IO_TRY(check_flags(&owner->table, self->path, flags, error));
    if (is_atomic_by_rename(&owner->table, flags)) {
        self->writer = getpid();
        self->overwrites = !(flags & MLEAK_IO_EXCLUSIVE);
        IO_TRY(check_target(self, error));
        IO_TRY(name_temporary(self, error));
        flags &= ~(MLEAK_IO_ATOMIC | MLEAK_IO_EXCLUSIVE);
    }
    const char *opened = self->temporary ? self->temporary : self->path;
    return CALL_MEMBER(error, self->path, owner->table.open, owner->context, opened, flags, &self->file);
}

static mleak_io_code open_file(const char *path, unsigned flags, struct handle **handle,
                               struct mleak_io_error *error)
{
    struct adapted *self = malloc(sizeof *self);
    if (!self)
        return io_fail_memory(error, path);
    *self = (struct adapted){.owner = registration_of(path), .path = path};
    mleak_io_code code = start(self, flags, error);
    if (code)
        release(self);
    else
        *handle = &self->base;
    return code;
}

static mleak_io_code read_file(struct handle *handle, uint64_t offset, void *buffer, size_t size,
                               size_t *count, struct mleak_io_error *error)
{
    struct adapted *self = adapted_of(handle);
    size_t got = *count = 0;
    IO_TRY(CALL_MEMBER(error, self->path, self->owner->table.read, self->file, offset, buffer, size, &got));
    if (got > size)
        return io_fail(error, MLEAK_IO_INTERNAL, self->path,
                       "the file system says that it read %zu bytes, where %zu were asked for", got, size);
    *count = got;
    return MLEAK_IO_OK;
}

static mleak_io_code write_file(struct handle *handle, uint64_t offset, const void *data, size_t size,
                                struct mleak_io_error *error)
{
    struct adapted *self = adapted_of(handle);
    return CALL_MEMBER(error, self->path, self->owner->table.write, self->file, offset, data, size);
}

static mleak_io_code size_of_file(struct handle *handle, uint64_t *size, struct mleak_io_error *error)
{
    struct adapted *self = adapted_of(handle);
    if (self->owner->table.size)
        return CALL_MEMBER(error, self->path, self->owner->table.size, self->file, size);
    struct mleak_io_stat stat = {0};
    IO_TRY(self->owner->adapter.stat(self->path, &stat, error));
    *size = stat.size;
    return MLEAK_IO_OK;
}

static mleak_io_code flush_file(struct handle *handle, bool durable, struct mleak_io_error *error)
{
    struct adapted *self = adapted_of(handle);
    if (!self->owner->table.flush)
        return MLEAK_IO_OK;
    return CALL_MEMBER(error, self->path, self->owner->table.flush, self->file, durable);
}

static mleak_io_code truncate_file(struct handle *handle, uint64_t size, struct mleak_io_error *error)
{
    struct adapted *self = adapted_of(handle);
    if (!self->owner->table.truncate)
        return fail_unsupported(error, self->path, "truncate files");
    return CALL_MEMBER(error, self->path, self->owner->table.truncate, self->file, size);
}

static bool is_seekable(struct handle *handle)
{
    struct adapted *self = adapted_of(handle);
    return !self->owner->table.seekable || self->owner->table.seekable(self->file);
}

static mleak_io_code call_close(struct adapted *self, struct mleak_io_error *error)
{
    if (!self->owner->table.close)
        return MLEAK_IO_OK;
    return CALL_MEMBER(error, self->path, self->owner->table.close, self->file);
}

static void abandon(struct adapted *self)
{
    /* A forked worker must leave its parent's file alone. */
    if (self->temporary && self->writer == getpid())
        self->owner->adapter.remove(self->temporary, NULL);
    release(self);
}

static void discard_file(struct handle *handle)
{
    struct adapted *self = adapted_of(handle);
    if (self->owner->table.discard)
        self->owner->table.discard(self->file);
    else
        call_close(self, NULL);
    abandon(self);
}

static mleak_io_code close_file(struct handle *handle, struct mleak_io_error *error)
{
    struct adapted *self = adapted_of(handle);
    mleak_io_code code = self->temporary ? flush_file(handle, true, error) : MLEAK_IO_OK;
    if (code) {
        discard_file(handle);
        return code;
    }
    code = call_close(self, error);
    if (!code && self->temporary)
        code = self->owner->adapter.rename(self->temporary, self->path, self->overwrites, error);
    if (code)
        abandon(self);
    else
        release(self);
    return code;
}

void adapt_files(struct filesystem *adapter)
{
    adapter->open = open_file;
    adapter->read = adapter->read_at = read_file;
    adapter->write = write_file;
    adapter->size = size_of_file;
    adapter->flush = flush_file;
    adapter->truncate = truncate_file;
    adapter->seekable = is_seekable;
    adapter->close = close_file;
    adapter->discard = discard_file;
}
