/* Removing, copying and renaming. No byte passes through this machine. */
#include "io/remote/files/names.h"
#include "io/remote/store/batch.h"
#include "io/remote/store/list.h"

#include <string.h>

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
static mleak_io_code move_tree(const struct location *from, const struct location *to,
                               struct mleak_io_error *error)
{
    struct prefix prefix = prefix_of(from);
    struct page page = {.has_more = true};
    mleak_io_code code = MLEAK_IO_OK;
    while (code == MLEAK_IO_OK && page.has_more) {
        code = page_next(&page, from, prefix.text, LIST_ALL, error);
        if (code == MLEAK_IO_OK && to) {
            struct prefix target = prefix_of(to);
            code = objects_copy(from, page.entries, page.count, strlen(prefix.text), to, target.text, error);
        }
        if (code == MLEAK_IO_OK)
            code = objects_remove(from, page.entries, page.count, error);
    }
    page_free(&page);
    return code;
}

static mleak_io_code remove_file(struct entry *file, struct mleak_io_error *error)
{
    return objects_remove(&file->at, &(struct page_entry){.key = file->at.key}, 1, error);
}

static mleak_io_code copy_file(struct entry *file, const struct entry *to, struct mleak_io_error *error)
{
    struct page_entry object = {file->at.key, file->version.size};
    return objects_copy(&file->at, &object, 1, strlen(object.key), &to->at, to->at.key, error);
}

mleak_io_code object_remove(const char *path, struct mleak_io_error *error)
{
    struct entry entry;
    IO_TRY(locate(path, &entry.at, error));
    IO_TRY(inspect(&entry, error));
    return entry.is_directory ? io_fail_system(error, path, EISDIR) : remove_file(&entry, error);
}

mleak_io_code object_rmtree(const char *path, struct mleak_io_error *error)
{
    struct entry entry;
    IO_TRY(locate(path, &entry.at, error));
    IO_TRY(inspect(&entry, error));
    return entry.is_directory ? move_tree(&entry.at, NULL, error) : remove_file(&entry, error);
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
    return move_tree(&source->at, &target->at, error);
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
