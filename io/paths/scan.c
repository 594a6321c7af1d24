/* A listing with sizes. A store gives them with its keys; elsewhere each name is looked up. */
#include "io/base/path.h"
#include "io/paths/keys.h"
#include "io/paths/listing.h"
#include "io/schemes/schemes.h"

#include <stdlib.h>
#include <string.h>

enum { LOOKED_UP_AT_ONCE = 256 };

struct level {
    struct level *parent;
    char *path;
    struct mleak_io_listing names;
    size_t next;
    bool is_listed;
};

struct mleak_io_scan {
    const struct filesystem *filesystem;
    struct mleak_io_scan_entry *entries; /* which own their paths */
    size_t count, capacity;
    bool is_finished;

    struct level *level; /* the innermost */

    struct key_range range;
    const struct key *key; /* the one being visited */
    char *previous_key;
    char path[];
};

static char *join(const char *directory, const char *name)
{
    char *path = malloc(strlen(directory) + strlen(name) + sizeof "/");
    if (path)
        stpcpy(stpcpy(stpcpy(path, directory), separator_after(directory)), name);
    return path;
}

/* NULL without memory. */
static struct mleak_io_scan_entry *add_entry(struct mleak_io_scan *scan, const char *directory,
                                             const char *name)
{
    if (scan->count == scan->capacity) {
        size_t capacity = 2 * scan->capacity + 16;
        struct mleak_io_scan_entry *entries = realloc(scan->entries, capacity * sizeof *entries);
        if (!entries)
            return NULL;
        scan->entries = entries;
        scan->capacity = capacity;
    }
    scan->entries[scan->count] = (struct mleak_io_scan_entry){.path = join(directory, name)};
    return scan->entries[scan->count].path ? &scan->entries[scan->count++] : NULL;
}

static void drop_entries(struct mleak_io_scan *scan, size_t kept)
{
    while (scan->count > kept)
        free((char *)scan->entries[--scan->count].path);
}

static mleak_io_code add_implied(void *context, const char *name, bool is_directory,
                                 struct mleak_io_error *error)
{
    struct mleak_io_scan *scan = context;
    struct mleak_io_scan_entry *entry = add_entry(scan, scan->path, name);
    if (!entry)
        return io_fail_memory(error, scan->path);
    entry->is_directory = is_directory;
    entry->size = is_directory ? 0 : scan->key->size;
    entry->mtime_nsec = is_directory ? 0 : scan->key->mtime_nsec;
    return MLEAK_IO_OK;
}

static mleak_io_code add_key(void *context, size_t index, const struct key *key, struct mleak_io_error *error)
{
    (void)index;
    struct mleak_io_scan *scan = context;
    scan->key = key;
    return visit_implied(key->name, &scan->previous_key, add_implied, scan, error);
}

static mleak_io_code scan_page(struct mleak_io_scan *scan, struct mleak_io_error *error)
{
    IO_TRY(scan->filesystem->list_keys(&scan->range, 1, add_key, scan, error));
    scan->is_finished = !scan->range.token;
    /* Only a bucket can be there without a key. */
    const char *after_bucket = strchrnul(scan->path + scheme_length(scan->path), '/');
    if (scan->is_finished && !scan->previous_key && after_bucket[strspn(after_bucket, "/")])
        return io_fail_system(error, scan->path, ENOENT);
    return MLEAK_IO_OK;
}

static mleak_io_code enter(struct mleak_io_scan *scan, const char *path, struct mleak_io_error *error)
{
    struct level *level = malloc(sizeof *level);
    if (!level)
        return io_fail_memory(error, path);
    *level = (struct level){.parent = scan->level, .path = strdup(path)};
    scan->level = level;
    return level->path ? MLEAK_IO_OK : io_fail_memory(error, path);
}

static void leave(struct mleak_io_scan *scan)
{
    struct level *level = scan->level;
    scan->level = level->parent;
    mleak_io_free_listing(&level->names);
    free(level->path);
    free(level);
}

static mleak_io_code look_up_next(struct mleak_io_scan *scan, struct mleak_io_error *error)
{
    const struct mleak_io_entry *name = &scan->level->names.entries[scan->level->next++];
    struct mleak_io_scan_entry *entry = add_entry(scan, scan->level->path, name->name);
    if (!entry)
        return io_fail_memory(error, scan->level->path);
    struct mleak_io_stat stat = {0};
    struct mleak_io_error own = {0};
    mleak_io_code code = scan->filesystem->stat(entry->path, &stat, &own);
    /* It was removed since it was listed. */
    if (code == MLEAK_IO_NOT_FOUND && !name->is_link) {
        drop_entries(scan, scan->count - 1);
        return MLEAK_IO_OK;
    }
    bool leads_nowhere = code == MLEAK_IO_NOT_FOUND || code == MLEAK_IO_FAILED_PRECONDITION ||
                         code == MLEAK_IO_PERMISSION_DENIED || own.system_error == ELOOP;
    if (code && !(name->is_link && leads_nowhere)) {
        if (error)
            *error = own;
        return code;
    }
    *entry = (struct mleak_io_scan_entry){entry->path, stat.size, stat.mtime_nsec, stat.is_directory,
                                          name->is_link};
    return scan->range.recursive && stat.is_directory && !name->is_link ? enter(scan, entry->path, error)
                                                                        : MLEAK_IO_OK;
}

/* A directory is listed only after the batch that names it, so a failure there costs no earlier entry. */
static mleak_io_code scan_names(struct mleak_io_scan *scan, struct mleak_io_error *error)
{
    struct level *level = scan->level;
    if (!level->is_listed) {
        level->is_listed = true;
        mleak_io_code code = mleak_io_list(level->path, &level->names, error);
        if (code != MLEAK_IO_NOT_FOUND || !level->parent)
            IO_TRY(code);
    }
    while (scan->level == level && scan->count < LOOKED_UP_AT_ONCE && level->next < level->names.count)
        IO_TRY(look_up_next(scan, error));
    if (scan->level == level && level->next == level->names.count)
        leave(scan);
    scan->is_finished = !scan->level;
    return MLEAK_IO_OK;
}

mleak_io_code mleak_io_scan_open(const char *path, bool recursive, struct mleak_io_scan **opened,
                                 struct mleak_io_error *error)
{
    const struct filesystem *filesystem;
    *opened = NULL;
    IO_TRY(filesystem_of(path, &filesystem, error));
    size_t size = strlen(path) + 1;
    struct mleak_io_scan *scan = malloc(sizeof *scan + size);
    if (!scan)
        return io_fail_memory(error, path);
    *scan = (struct mleak_io_scan){.filesystem = filesystem, .range = {scan->path, "", recursive, NULL}};
    memcpy(scan->path, path, size);
    mleak_io_code code = filesystem->list_keys ? MLEAK_IO_OK : enter(scan, path, error);
    if (code)
        mleak_io_scan_close(scan);
    else
        *opened = scan;
    return code;
}

mleak_io_code mleak_io_scan_next(struct mleak_io_scan *scan, const struct mleak_io_scan_entry **entries,
                                 size_t *count, struct mleak_io_error *error)
{
    drop_entries(scan, 0);
    mleak_io_code code = MLEAK_IO_OK;
    while (!code && !scan->count && !scan->is_finished)
        code = scan->filesystem->list_keys ? scan_page(scan, error) : scan_names(scan, error);
    scan->is_finished |= code != MLEAK_IO_OK;
    *entries = scan->entries;
    *count = code ? 0 : scan->count;
    return code;
}

void mleak_io_scan_close(struct mleak_io_scan *scan)
{
    if (!scan)
        return;
    drop_entries(scan, 0);
    while (scan->level)
        leave(scan);
    free(scan->entries);
    free(scan->range.token);
    free(scan->previous_key);
    free(scan);
}
