/* Reading one version of an object, through a window that grows while the reads follow each other. */
#include "io/remote/base/budget.h"
#include "io/remote/base/locks.h"
#include "io/remote/files/files.h"
#include "io/remote/files/names.h"
#include "io/remote/files/stream_policy.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    SMALLEST_WINDOW = 64 << 10,
    FIRST_WINDOW = 512 << 10,
    LARGEST_WINDOW = 32 << 20,
    STREAMING_WINDOW = 8 << 20, /* once the window would be this large, a stream takes its place */
    PARALLEL_READ = 16 << 20,
    STREAM_STEP = 256 << 10, /* shorter reads are cut from a window of this size */
    GROWTH = 4,
    COPY_PIECE = 256 << 10,
};

struct reader {
    struct open_object object;
    struct version version;
    struct window window;
    uint64_t fetched_from, fetched_to; /* the last download for `read` */
    size_t window_size;
    struct stream_policy stream_policy;
    bool never_streams;
    LIST_ENTRY(reader) link;
};

/* The state lock covers the list, and the version of each reader in it. */
static LIST_HEAD(, reader) readers;

static struct version version_of(const struct reader *reader)
{
    state_lock();
    struct version version = reader->version;
    state_unlock();
    return version;
}

void readers_follow(const struct location *at, const struct version *old, const struct version *new)
{
    state_lock();
    for (struct reader *reader = LIST_FIRST(&readers); reader; reader = LIST_NEXT(reader, link)) {
        if (same_content(&reader->version, old) && same_bucket(&reader->object.at, at) &&
            strcmp(reader->object.at.key, at->key) == 0) {
            reader->version = *new;
            reader->window.length = 0;
        }
    }
    state_unlock();
}

/* Takes room from other readers that are at work only for a small window, or they would evict each other. */
static bool size_window(struct block *block, size_t size)
{
    for (; size > FIRST_WINDOW; size /= 2)
        if (size <= block->capacity || block_resize(block, size, 0, EVICT_IDLE))
            return true;
    return block_resize(block, size, 0, EVICT_ANY) ||
           block_resize(block, at_most(size, SMALLEST_WINDOW), 0, EVICT_ANY);
}

static mleak_io_code fetch(struct reader *reader, struct version *version, uint64_t offset, char *to,
                           size_t size, size_t *count, struct mleak_io_error *error)
{
    if (reader->stream_policy.stream)
        return stream_policy_read(&reader->stream_policy, to, size, count, error);
    return object_fetch(&reader->object.at, version, offset, to, size, count, error);
}

/* Refills the window. `*length` is 0 if there is no room for one. */
static mleak_io_code fill(struct reader *reader, struct version *version, uint64_t offset, size_t size,
                          size_t *length, struct mleak_io_error *error)
{
    struct block *block = &reader->window.block;
    *length = 0;
    if (!window_take(&reader->window))
        return MLEAK_IO_OK;
    mleak_io_code code = MLEAK_IO_OK;
    if (size_window(block, size))
        code = fetch(reader, version, offset, block->data, at_most(size, block->capacity), length, error);
    /* A small object must not go on holding the room that was set aside for a large one. */
    if (*length == 0)
        block_free(block);
    else if (*length <= block->capacity / 2)
        block_resize(block, *length, *length, EVICT_IDLE);
    window_put(&reader->window, offset, *length);
    state_lock();
    if (!same_content(version, &reader->version))
        reader->window.length = 0;
    state_unlock();
    reader->fetched_from = offset;
    reader->fetched_to = offset + *length;
    return code;
}

/* One request settles the version, and is all that a small object needs. */
static mleak_io_code open_reader(struct open_object *object, struct mleak_io_error *error)
{
    struct reader *reader = (struct reader *)object;
    size_t length;
    reader->window_size = FIRST_WINDOW;
    mleak_io_code code = fill(reader, &reader->version, 0, FIRST_WINDOW, &length, error);
    if (code == MLEAK_IO_OK && !reader->version.known)
        code = object_head(&object->at, object->at.key, &reader->version, error);
    state_lock();
    LIST_INSERT_HEAD(&readers, reader, link);
    state_unlock();
    return code == MLEAK_IO_NOT_FOUND ? fail_as_missing_file(&object->at, error) : code;
}

static size_t next_window_size(const struct reader *reader, uint64_t offset)
{
    size_t size = reader->window_size;
    if (offset >= reader->fetched_to && offset - reader->fetched_to < size)
        size *= GROWTH;
    else if (offset >= reader->fetched_from && offset < reader->fetched_to)
        size /= GROWTH; /* The window was evicted unread: there are too many readers for this size. */
    else
        size = SMALLEST_WINDOW;
    size = at_most(budget_limit() / 2, at_most(size, LARGEST_WINDOW));
    return size > SMALLEST_WINDOW ? size : SMALLEST_WINDOW;
}

static mleak_io_code read_scattered(struct open_object *object, uint64_t offset, void *to, size_t size,
                                    size_t *count, struct mleak_io_error *error)
{
    struct reader *reader = (struct reader *)object;
    *count = window_copy(&reader->window, offset, to, size);
    if (*count)
        return MLEAK_IO_OK;
    struct version version = version_of(reader);
    return object_fetch(&object->at, &version, offset, to, size, count, error);
}

static mleak_io_code read_on(struct open_object *object, uint64_t offset, void *to, size_t size,
                             size_t *count, struct mleak_io_error *error)
{
    struct reader *reader = (struct reader *)object;
    *count = window_copy(&reader->window, offset, to, size);
    if (*count)
        return MLEAK_IO_OK;
    struct version version = version_of(reader);
    if (offset >= version.size)
        return MLEAK_IO_OK;
    reader->window_size = next_window_size(reader, offset);
    size_t ahead = reader->window_size, length;
    if (ahead > STORE_BLOCK)
        ahead -= (offset + ahead) % STORE_BLOCK;
    ahead = at_most(version.size - offset, ahead);
    if (reader->window_size < STREAMING_WINDOW || size >= PARALLEL_READ || reader->never_streams)
        stream_policy_reset(&reader->stream_policy);
    else if (stream_policy_seek(&reader->stream_policy, &object->at, &version, offset))
        ahead = at_most(ahead, STREAM_STEP);
    if (size < ahead) {
        IO_TRY(fill(reader, &version, offset, ahead, &length, error));
        if ((*count = window_copy(&reader->window, offset, to, size)))
            return MLEAK_IO_OK;
    }
    /* The window may have lost what the stream gave it. */
    if (reader->stream_policy.stream && !stream_skip_to(reader->stream_policy.stream, &version, offset, 0))
        stream_policy_reset(&reader->stream_policy);
    IO_TRY(fetch(reader, &version, offset, to, size, count, error));
    reader->fetched_from = reader->fetched_to = offset + *count;
    return MLEAK_IO_OK;
}

static uint64_t reader_length(struct open_object *object)
{
    return version_of((struct reader *)object).size;
}

static void release_reader(struct open_object *object, bool is_inherited)
{
    (void)is_inherited;
    struct reader *reader = (struct reader *)object;
    state_lock();
    LIST_REMOVE(reader, link);
    state_unlock();
    stream_policy_reset(&reader->stream_policy);
    window_free(&reader->window);
}

const struct object_kind reader_kind = {.size = sizeof(struct reader),
                                        .seekable = true,
                                        .open = open_reader,
                                        .read = read_on,
                                        .read_at = read_scattered,
                                        .length = reader_length,
                                        .release = release_reader};

mleak_io_code read_whole(struct open_object *object, const struct version *version,
                         mleak_io_code (*take)(struct open_object *object, const char *data, size_t size,
                                               struct mleak_io_error *error),
                         struct mleak_io_error *error)
{
    /* `take` may upload parts of this very object, and each would end a stream. */
    struct reader reader = {
        .object = *object, .version = *version, .window_size = FIRST_WINDOW, .never_streams = true};
    char *piece = malloc(COPY_PIECE);
    mleak_io_code code = piece ? MLEAK_IO_OK : io_fail_memory(error, object->at.path);
    size_t count = 0;
    for (uint64_t offset = 0; code == MLEAK_IO_OK && offset < version->size; offset += count) {
        code = read_on(&reader.object, offset, piece, COPY_PIECE, &count, error);
        if (code == MLEAK_IO_OK)
            code = take(object, piece, count, error);
    }
    window_free(&reader.window);
    free(piece);
    return code;
}
