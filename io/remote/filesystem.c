/* gs:// and s3://, as the rest of the library sees them. */
#include "io/remote/files/files.h"
#include "io/remote/files/listings.h"
#include "io/remote/files/names.h"
#include "io/remote/files/walks.h"
#include "io/remote/remote.h"

#include <stdlib.h>
#include <unistd.h>

static struct open_object *object_of(struct handle *handle)
{
    return (struct open_object *)handle;
}

/* Checks what the flags ask of the existing object. */
static mleak_io_code find_base_version(struct open_object *object, struct mleak_io_error *error)
{
    unsigned flags = object->flags;
    struct version *old = &object->base_version;
    object->has_changes = true;
    if ((flags & (MLEAK_IO_REPLACE | MLEAK_IO_EXCLUSIVE)) == MLEAK_IO_REPLACE)
        return MLEAK_IO_OK;
    mleak_io_code code = look_up(&object->at, old, error);
    if (code != MLEAK_IO_OK)
        return code == MLEAK_IO_NOT_FOUND && (flags & MLEAK_IO_CREATE) ? MLEAK_IO_OK : code;
    if ((flags & MLEAK_IO_EXCLUSIVE) || !old->known)
        return io_fail_system(error, object->at.path, flags & MLEAK_IO_EXCLUSIVE ? EEXIST : EISDIR);
    object->has_changes = flags & MLEAK_IO_TRUNCATE;
    if (flags & MLEAK_IO_TRUNCATE)
        *old = (struct version){0};
    return MLEAK_IO_OK;
}

static void discard(struct handle *handle)
{
    struct open_object *object = object_of(handle);
    object->kind->release(object, object->owner && object->owner != getpid());
    free(object);
}

static mleak_io_code open_object(const char *path, unsigned flags, struct handle **handle,
                                 struct mleak_io_error *error)
{
    struct location at;
    IO_TRY(locate(path, &at, error));
    if (at.names_directory && !(flags & MLEAK_IO_WRITE))
        IO_TRY(look_up(&at, &(struct version){0}, error));
    if (at.names_directory)
        return io_fail_system(error, path, EISDIR);
    bool streams =
        !(flags & MLEAK_IO_READ) && (flags & (MLEAK_IO_TRUNCATE | MLEAK_IO_APPEND | MLEAK_IO_EXCLUSIVE));
    const struct object_kind *kind = !(flags & MLEAK_IO_WRITE) ? &reader_kind
                                     : streams                 ? &writer_kind
                                                               : &updater_kind;
    struct open_object *object = calloc(1, kind->size);
    if (!object)
        return io_fail_memory(error, path);
    *object = (struct open_object){
        .handle = {.buffers_reads = true, .buffers_writes = true, .checks_interrupts = true},
        .kind = kind,
        .at = at,
        .flags = flags,
        .owner = flags & MLEAK_IO_WRITE ? getpid() : 0};
    mleak_io_code code = flags & MLEAK_IO_WRITE ? find_base_version(object, error) : MLEAK_IO_OK;
    if (code != MLEAK_IO_OK)
        free(object);
    else if ((code = kind->open(object, error)) != MLEAK_IO_OK)
        discard(&object->handle);
    else
        *handle = &object->handle;
    return code;
}

static mleak_io_code open_random(const char *path, struct handle **handle, struct mleak_io_error *error)
{
    return open_object(path, MLEAK_IO_READ | MLEAK_IO_RANDOM, handle, error);
}

static mleak_io_code read_object(struct handle *handle, uint64_t offset, void *buffer, size_t size,
                                 size_t *count, struct mleak_io_error *error)
{
    return object_of(handle)->kind->read(object_of(handle), offset, buffer, size, count, error);
}

static mleak_io_code read_object_at(struct handle *handle, uint64_t offset, void *buffer, size_t size,
                                    size_t *count, struct mleak_io_error *error)
{
    return object_of(handle)->kind->read_at(object_of(handle), offset, buffer, size, count, error);
}

/* Two processes that went on with one upload would overwrite each other's parts. */
static mleak_io_code check_owner(const struct open_object *object, struct mleak_io_error *error)
{
    if (object->owner == getpid())
        return MLEAK_IO_OK;
    return io_fail(error, MLEAK_IO_FAILED_PRECONDITION, object->at.path,
                   "it was opened for writing before a fork, and only process %d can write it",
                   object->owner);
}

static mleak_io_code write_object(struct handle *handle, uint64_t offset, const void *data, size_t size,
                                  struct mleak_io_error *error)
{
    struct open_object *object = object_of(handle);
    IO_TRY(check_owner(object, error));
    object->has_changes = true;
    return object->kind->write(object, offset, data, size, error);
}

static mleak_io_code truncate_object(struct handle *handle, uint64_t size, struct mleak_io_error *error)
{
    struct open_object *object = object_of(handle);
    if (size == object->kind->length(object))
        return MLEAK_IO_OK;
    if (!object->kind->truncate)
        return io_fail(error, MLEAK_IO_UNIMPLEMENTED, object->at.path,
                       "an upload cannot be truncated; open it for reading and writing");
    IO_TRY(check_owner(object, error));
    object->has_changes = true;
    return object->kind->truncate(object, size, error);
}

static mleak_io_code commit(struct open_object *object, struct mleak_io_error *error)
{
    if (!object->has_changes)
        return MLEAK_IO_OK;
    IO_TRY(check_owner(object, error));
    struct version made;
    mleak_io_code code = object->kind->commit(object, &made, error);
    walks_note_change(&object->at, object->at.key);
    IO_TRY(code);
    if (object->base_version.known)
        readers_follow(&object->at, &object->base_version, &made);
    object->base_version = made;
    object->has_changes = false;
    return MLEAK_IO_OK;
}

static mleak_io_code flush_object(struct handle *handle, bool durable, struct mleak_io_error *error)
{
    (void)durable;
    return object_of(handle)->flags & MLEAK_IO_ATOMIC ? MLEAK_IO_OK : commit(object_of(handle), error);
}

static mleak_io_code close_object(struct handle *handle, struct mleak_io_error *error)
{
    mleak_io_code code = commit(object_of(handle), error);
    discard(handle);
    return code;
}

static mleak_io_code size_of_object(struct handle *handle, uint64_t *size, struct mleak_io_error *error)
{
    if (object_of(handle)->kind->find_length)
        IO_TRY(object_of(handle)->kind->find_length(object_of(handle), error));
    *size = object_of(handle)->kind->length(object_of(handle));
    return MLEAK_IO_OK;
}

static bool is_seekable(struct handle *handle)
{
    return object_of(handle)->kind->seekable;
}

const struct filesystem object_store_filesystem = {
    .open = open_object,
    .read = read_object,
    .read_at = read_object_at,
    .write = write_object,
    .flush = flush_object,
    .size = size_of_object,
    .truncate = truncate_object,
    .seekable = is_seekable,
    .close = close_object,
    .discard = discard,
    .stat = object_stat,
    .list = object_list,
    .mkdir = object_mkdir,
    .remove = object_remove,
    .rmtree = object_rmtree,
    .rename = object_rename,
    .copy = object_copy,
    .open_random = open_random,
    .remove_all = object_remove_all,
    .list_keys = object_list_keys,
    .list_in_walk = object_list_in_walk,
    .end_walk = object_end_walk,
};
