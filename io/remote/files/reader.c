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
    FIRST_RUN = 256 << 10,
    LONGEST_RUN = 4 << 20,
    RUN_MEMORY = 16, /* each seek forgets this share of the longest run */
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
    /* A run is the reads between two seeks. With MLEAK_IO_RANDOM, one request should serve each. */
    uint64_t run_start, run_end;
    size_t longest_run;   /* of the recent ones */
    bool has_left_stream; /* it has sought, or made a read that is better fetched in parallel */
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
        if (reader->version.known && same_content(&reader->version, old) &&
            same_bucket(&reader->object.at, at) && strcmp(reader->object.at.key, at->key) == 0) {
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

/* The first reply settles which version is read. Several threads may each be waiting for one. */
static mleak_io_code adopt_version(struct reader *reader, const struct version *version, mleak_io_code code,
                                   struct mleak_io_error *error)
{
    if (code == MLEAK_IO_NOT_FOUND)
        return fail_as_missing_file(&reader->object.at, error);
    if (code != MLEAK_IO_OK || !version->known)
        return code;
    state_lock();
    if (!reader->version.known)
        reader->version = *version;
    bool is_same = same_content(&reader->version, version);
    state_unlock();
    return is_same ? MLEAK_IO_OK : fail_as_changed(reader->object.at.path, false, error);
}

static mleak_io_code find_version(struct open_object *object, struct mleak_io_error *error)
{
    struct reader *reader = (struct reader *)object;
    struct version version = version_of(reader);
    if (version.known)
        return MLEAK_IO_OK;
    return adopt_version(reader, &version, object_head(&object->at, object->at.key, &version, error), error);
}

/* `policy` is NULL for a scattered read, which must leave the stream to its one thread. */
static mleak_io_code fetch(struct reader *reader, struct stream_policy *policy, struct version *version,
                           uint64_t offset, char *to, size_t size, size_t *count,
                           struct mleak_io_error *error)
{
    bool was_known = version->known;
    mleak_io_code code = policy && policy->stream
                             ? stream_policy_read(policy, version, to, size, count, error)
                             : object_fetch(&reader->object.at, version, offset, to, size, count, error);
    if (!was_known && (code = adopt_version(reader, version, code, error)) != MLEAK_IO_OK)
        *count = 0;
    return code;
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
        code = fetch(reader, &reader->stream_policy, version, offset, block->data,
                     at_most(size, block->capacity), length, error);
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
    reader->window_size = FIRST_WINDOW;
    reader->longest_run = FIRST_RUN;
    state_lock();
    LIST_INSERT_HEAD(&readers, reader, link);
    state_unlock();
    if (object->flags & MLEAK_IO_RANDOM)
        return MLEAK_IO_OK;
    struct version version = {0};
    if (budget_limit() / 2 >= STREAMING_WINDOW && stream_policy_expects_reading_through(&object->at) &&
        stream_policy_seek(&reader->stream_policy, &object->at, &version, 0))
        reader->window_size = STREAMING_WINDOW;
    IO_TRY(fill(reader, &version, 0, reader->stream_policy.stream ? STREAM_STEP : FIRST_WINDOW, &(size_t){0},
                error));
    return find_version(object, error);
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
    return fetch(reader, NULL, &version, offset, to, size, count, error);
}

/* How much to fetch at `offset`. */
static size_t plan_window(struct reader *reader, const struct version *version, uint64_t offset)
{
    size_t ahead;
    if ((reader->object.flags & MLEAK_IO_RANDOM) && offset - reader->run_start < SMALLEST_WINDOW) {
        ahead = reader->longest_run + reader->longest_run / 4;
        ahead = reader->window_size = ahead > SMALLEST_WINDOW ? ahead : SMALLEST_WINDOW;
    } else {
        ahead = reader->window_size = next_window_size(reader, offset);
        if (ahead > STORE_BLOCK)
            ahead -= (offset + ahead) % STORE_BLOCK;
    }
    return version->known ? at_most(version->size - offset, ahead) : ahead;
}

static mleak_io_code read_ahead(struct reader *reader, uint64_t offset, void *to, size_t size, size_t *count,
                                struct mleak_io_error *error)
{
    struct open_object *object = &reader->object;
    struct version version = version_of(reader);
    if (offset >= (version.known ? version.size : INT64_MAX))
        return MLEAK_IO_OK;
    size_t ahead = plan_window(reader, &version, offset), length;
    if (reader->window_size < STREAMING_WINDOW || size >= PARALLEL_READ || reader->never_streams ||
        !version.known)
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
    IO_TRY(fetch(reader, &reader->stream_policy, &version, offset, to, size, count, error));
    reader->fetched_from = reader->fetched_to = offset + *count;
    return MLEAK_IO_OK;
}

static mleak_io_code read_on(struct open_object *object, uint64_t offset, void *to, size_t size,
                             size_t *count, struct mleak_io_error *error)
{
    struct reader *reader = (struct reader *)object;
    if (offset != reader->run_end) {
        size_t run = at_most(reader->run_end - reader->run_start, LONGEST_RUN);
        size_t remembered = reader->longest_run - reader->longest_run / RUN_MEMORY;
        reader->longest_run = run > remembered ? run : remembered;
        reader->run_start = offset;
    }
    reader->has_left_stream |= reader->run_start > 0 || size > STREAMING_WINDOW;
    *count = window_copy(&reader->window, offset, to, size);
    mleak_io_code code = *count ? MLEAK_IO_OK : read_ahead(reader, offset, to, size, count, error);
    reader->run_end = offset + *count;
    return code;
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
    if (reader->version.size > FIRST_WINDOW && !(object->flags & MLEAK_IO_RANDOM))
        stream_policy_remember(&object->at,
                               !reader->has_left_stream && reader->run_end == reader->version.size);
    stream_policy_reset(&reader->stream_policy);
    window_free(&reader->window);
}

const struct object_kind reader_kind = {.size = sizeof(struct reader),
                                        .seekable = true,
                                        .open = open_reader,
                                        .read = read_on,
                                        .read_at = read_scattered,
                                        .find_length = find_version,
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
