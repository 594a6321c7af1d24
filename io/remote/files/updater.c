/* The modes that read and write, or write in place. They work on a local copy, and upload all of it. */
#include "io/remote/files/files.h"
#include "io/remote/files/spool.h"
#include "io/remote/store/upload.h"

#include <pthread.h>

struct updater {
    struct open_object object;
    struct spool copy;
    pthread_mutex_t lock; /* a write may move the copy under another thread's positional read */
    bool only_if_absent;
};

static mleak_io_code keep(struct open_object *object, const char *data, size_t size,
                          struct mleak_io_error *error)
{
    struct spool *copy = &((struct updater *)object)->copy;
    return spool_write(copy, copy->length, data, size, error);
}

static mleak_io_code open_updater(struct open_object *object, struct mleak_io_error *error)
{
    struct updater *updater = (struct updater *)object;
    spool_init(&updater->copy, object->at.path);
    pthread_mutex_init(&updater->lock, NULL);
    updater->only_if_absent = object->flags & MLEAK_IO_EXCLUSIVE;
    return object->base_version.size ? read_whole(object, &object->base_version, keep, error) : MLEAK_IO_OK;
}

static mleak_io_code read_copy(struct open_object *object, uint64_t offset, void *to, size_t size,
                               size_t *count, struct mleak_io_error *error)
{
    struct updater *updater = (struct updater *)object;
    pthread_mutex_lock(&updater->lock);
    struct payload all = spool_payload(&updater->copy);
    size_t length = offset < all.length ? (size_t)payload_slice(all, offset, size).length : 0;
    int number = !length || payload_read(&all, offset, to, length) ? 0 : errno;
    pthread_mutex_unlock(&updater->lock);
    *count = number ? 0 : length;
    return number ? io_fail_system(error, object->at.path, number) : MLEAK_IO_OK;
}

static mleak_io_code write_copy(struct open_object *object, uint64_t offset, const void *data, size_t size,
                                struct mleak_io_error *error)
{
    struct updater *updater = (struct updater *)object;
    pthread_mutex_lock(&updater->lock);
    mleak_io_code code = spool_write(
        &updater->copy, object->flags & MLEAK_IO_APPEND ? updater->copy.length : offset, data, size, error);
    pthread_mutex_unlock(&updater->lock);
    return code;
}

static mleak_io_code truncate_copy(struct open_object *object, uint64_t size, struct mleak_io_error *error)
{
    struct updater *updater = (struct updater *)object;
    pthread_mutex_lock(&updater->lock);
    mleak_io_code code = spool_resize(&updater->copy, size, error);
    pthread_mutex_unlock(&updater->lock);
    return code;
}

static mleak_io_code commit_copy(struct open_object *object, struct version *made,
                                 struct mleak_io_error *error)
{
    struct updater *updater = (struct updater *)object;
    struct upload upload = {
        .at = &object->at, .key = object->at.key, .only_if_absent = updater->only_if_absent};
    mleak_io_code code = upload_commit(&upload, spool_payload(&updater->copy), made, error);
    updater->only_if_absent = upload.only_if_absent;
    upload_abort(&upload);
    return code;
}

static uint64_t copy_length(struct open_object *object)
{
    return ((struct updater *)object)->copy.length;
}

static void release_updater(struct open_object *object, bool is_inherited)
{
    (void)is_inherited;
    spool_free(&((struct updater *)object)->copy);
}

const struct object_kind updater_kind = {.size = sizeof(struct updater),
                                         .seekable = true,
                                         .open = open_updater,
                                         .read = read_copy,
                                         .read_at = read_copy,
                                         .write = write_copy,
                                         .truncate = truncate_copy,
                                         .commit = commit_copy,
                                         .length = copy_length,
                                         .release = release_updater};
