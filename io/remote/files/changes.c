/* Removing, copying and renaming. */
#include "io/base/path.h"
#include "io/remote/files/copies.h"
#include "io/remote/files/names.h"
#include "io/remote/files/walks.h"
#include "io/remote/store/batch.h"
#include "io/remote/store/call.h"
#include "io/remote/store/list.h"
#include "io/remote/store/removal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* So many batches go side by side. */
enum { MOST_REMOVED_AT_ONCE = 4 * REMOVAL_BATCH };

/* A path and what is there. */
struct entry {
    struct location at;
    struct version version;
    bool exists, is_directory;
};

static mleak_io_code inspect(struct entry *entry, struct mleak_io_error *error)
{
    mleak_io_code code = look_up(&entry->at, &entry->version, error);
    entry->exists = code == MLEAK_IO_OK;
    entry->is_directory = entry->exists && !entry->version.known;
    return code;
}

/* A page is copied before any of it is removed, so whatever fails, each object is in one place or both. */
static mleak_io_code move_page(const struct location *from, const struct location *to,
                               const struct page *page, struct mleak_io_error *error)
{
    if (to)
        IO_TRY(objects_copy(from, page->entries, page->count, strlen(prefix_of(from).text), to,
                            prefix_of(to).text, error));
    return objects_remove_in_batches(from, page->entries, page->count, error);
}

/* Starts with what `page` holds, and frees it. Without `to`, it only removes. */
static mleak_io_code move_tree(const struct location *from, const struct location *to, struct page *page,
                               struct mleak_io_error *error)
{
    struct prefix prefix = prefix_of(from);
    mleak_io_code code = move_page(from, to, page, error);
    while (code == MLEAK_IO_OK && page->has_more) {
        code = page_next(page, from, prefix.text, LIST_ALL, error);
        if (code == MLEAK_IO_OK)
            code = move_page(from, to, page, error);
    }
    page_free(page);
    walks_note_change(from, prefix.text);
    if (to)
        walks_note_change(to, prefix_of(to).text);
    return code;
}

static mleak_io_code remove_file(struct entry *file, struct mleak_io_error *error)
{
    mleak_io_code code = objects_remove(&file->at, &(struct page_entry){.key = file->at.key}, 1, error);
    walks_note_change(&file->at, file->at.key);
    return code;
}

static mleak_io_code copy_file(struct entry *file, const struct entry *to, struct mleak_io_error *error)
{
    struct page_entry object = {.key = file->at.key, .size = file->version.size};
    mleak_io_code code = objects_copy(&file->at, &object, 1, strlen(object.key), &to->at, to->at.key, error);
    walks_note_change(&to->at, to->at.key);
    return code;
}

mleak_io_code object_remove(const char *path, struct mleak_io_error *error)
{
    struct entry entry;
    IO_TRY(locate(path, &entry.at, error));
    IO_TRY(inspect(&entry, error));
    return entry.is_directory ? io_fail_system(error, path, EISDIR) : remove_file(&entry, error);
}

/* Adds the keys of the first paths, for as long as they are in the bucket of `first`. */
static mleak_io_code gather_keys(const char *const *paths, size_t count, const struct location *first,
                                 struct page *keys, struct mleak_io_error *error)
{
    if (!(keys->entries = calloc(count, sizeof *keys->entries)))
        return io_fail_memory(error, first->path);
    for (struct location at; keys->count < count; keys->count++) {
        IO_TRY(locate(paths[keys->count], &at, error));
        if (at.names_directory)
            return io_fail_system(error, at.path, EISDIR);
        if (!same_bucket(&at, first))
            break;
        if (!(keys->entries[keys->count].key = strdup(at.key)))
            return io_fail_memory(error, at.path);
    }
    return MLEAK_IO_OK;
}

mleak_io_code object_remove_all(const char *const *paths, size_t count, struct mleak_io_error *error)
{
    mleak_io_code code = MLEAK_IO_OK;
    for (size_t done = 0; code == MLEAK_IO_OK && done < count;) {
        struct location at;
        IO_TRY(locate(paths[done], &at, error));
        struct page keys = {0};
        code = gather_keys(paths + done, at_most(count - done, MOST_REMOVED_AT_ONCE), &at, &keys, error);
        /* A message then reads "s3://BUCKET; KEY: REASON", whichever key failed. */
        char bucket[2 * BUCKET_SIZE];
        snprintf(bucket, sizeof bucket, "%.*s%s", (int)scheme_length(at.path), at.path, at.bucket);
        at.path = bucket;
        at.key[0] = '\0';
        if (code == MLEAK_IO_OK)
            code = objects_remove_in_batches(&at, keys.entries, keys.count, error);
        for (size_t i = 0; i < keys.count; i++)
            walks_note_change(&at, keys.entries[i].key);
        done += keys.count;
        page_free(&keys);
    }
    return code;
}

static enum outcome accept_any_reply(struct request *request, struct mleak_io_error *error)
{
    (void)request, (void)error;
    return OUTCOME_DONE;
}

/*
 * Asks for a directory's first page and for a file of its name at once. That saves two round trips where it
 * plainly is a directory. Otherwise `page` is left before its start, for `inspect` to settle the matter.
 */
static mleak_io_code guess_directory(const struct location *at, struct page *page,
                                     struct mleak_io_error *error)
{
    struct prefix prefix = prefix_of(at);
    struct call head;
    call_init(&head, at, at->key, "HEAD");
    head.request.check_reply = accept_any_reply;
    mleak_io_code code = MLEAK_IO_OK;
    if (strlen(prefix.text) <= LONGEST_KEY)
        code = pages_next(&(struct page_query){page, at, prefix.text, NULL, LIST_ALL}, 1,
                          at->names_directory ? NULL : &head.request, error);
    if (code != MLEAK_IO_OK || !page->count || (!at->names_directory && head.request.reply.status != 404)) {
        page_free(page);
        page->has_more = true;
    }
    /* One may be allowed to remove a file where one may not list. */
    return code == MLEAK_IO_PERMISSION_DENIED || code == MLEAK_IO_UNAUTHENTICATED ? MLEAK_IO_OK : code;
}

mleak_io_code object_rmtree(const char *path, struct mleak_io_error *error)
{
    struct entry entry = {.is_directory = true};
    struct page page = {0};
    IO_TRY(locate(path, &entry.at, error));
    IO_TRY(guess_directory(&entry.at, &page, error));
    if (!page.count)
        IO_TRY(inspect(&entry, error));
    return entry.is_directory ? move_tree(&entry.at, NULL, &page, error) : remove_file(&entry, error);
}

static mleak_io_code inspect_both(const char *from, const char *to, bool overwrite, struct entry *source,
                                  struct entry *target, struct mleak_io_error *error)
{
    IO_TRY(locate(from, &source->at, error));
    IO_TRY(locate(to, &target->at, error));
    if (source->at.provider != target->at.provider)
        return io_fail(error, MLEAK_IO_UNIMPLEMENTED, from,
                       "cannot rename to %.300s, in another store; copy it and remove it", to);
    mleak_io_code code = inspect(target, error);
    /* One may be allowed to write where one may not look. */
    if (code != MLEAK_IO_NOT_FOUND && !(overwrite && code == MLEAK_IO_PERMISSION_DENIED))
        IO_TRY(code);
    if (target->exists && !overwrite)
        return io_fail_exists(error, to);
    return inspect(source, error);
}

static bool is_same(const struct entry *a, const struct entry *b)
{
    return same_bucket(&a->at, &b->at) && strcmp(a->at.key, b->at.key) == 0;
}

mleak_io_code object_copy(const char *from, const char *to, bool overwrite, struct mleak_io_error *error)
{
    struct entry source, target;
    IO_TRY(inspect_both(from, to, overwrite, &source, &target, error));
    if (source.is_directory || target.is_directory || target.at.names_directory)
        return io_fail_system(error, source.is_directory ? from : to, EISDIR);
    return is_same(&source, &target) ? io_fail_same_file(error, from, to)
                                     : copy_file(&source, &target, error);
}

static mleak_io_code rename_directory(struct entry *source, struct entry *target,
                                      struct mleak_io_error *error)
{
    struct prefix inside = prefix_of(&source->at);
    if (same_bucket(&source->at, &target->at) && has_prefix(target->at.key, inside.text))
        return io_fail_system(error, target->at.path, EINVAL);
    if (target->exists && !target->is_directory)
        return io_fail_system(error, target->at.path, ENOTDIR);
    bool is_occupied = false;
    if (target->exists)
        IO_TRY(has_children(&target->at, &is_occupied, error));
    if (is_occupied)
        return io_fail_system(error, target->at.path, ENOTEMPTY);
    return move_tree(&source->at, &target->at, &(struct page){.has_more = true}, error);
}

mleak_io_code object_rename(const char *from, const char *to, bool overwrite, struct mleak_io_error *error)
{
    struct entry source, target;
    IO_TRY(inspect_both(from, to, overwrite, &source, &target, error));
    if (is_same(&source, &target) && target.exists)
        return MLEAK_IO_OK;
    if (source.is_directory)
        return rename_directory(&source, &target, error);
    if (target.is_directory || target.at.names_directory)
        return io_fail_system(error, to, target.is_directory ? EISDIR : ENOTDIR);
    IO_TRY(copy_file(&source, &target, error));
    return remove_file(&source, error);
}
