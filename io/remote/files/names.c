/* Looking names up, and making directories. */
#include "io/remote/files/names.h"

#include "io/remote/files/listings.h"
#include "io/remote/files/walks.h"
#include "io/remote/store/list.h"
#include "io/remote/store/upload.h"

#include <string.h>

enum content { NOTHING, MARKER_ONLY, CHILDREN };

static mleak_io_code look_inside(const struct location *at, enum content enough, enum content *content,
                                 struct mleak_io_error *error)
{
    struct prefix prefix = prefix_of(at);
    struct page page = {0};
    mleak_io_code code = MLEAK_IO_OK;
    *content = NOTHING;
    for (page.has_more = strlen(prefix.text) <= LONGEST_KEY; !code && page.has_more && *content < enough;) {
        code = page_next(&page, at, prefix.text, LIST_ONE, error);
        for (size_t i = 0; !code && i < page.count && *content != CHILDREN; i++)
            *content = strcmp(page.entries[i].key, prefix.text) == 0 ? MARKER_ONLY : CHILDREN;
    }
    page_free(&page);
    return code;
}

mleak_io_code has_children(const struct location *at, bool *found, struct mleak_io_error *error)
{
    enum content content;
    IO_TRY(look_inside(at, CHILDREN, &content, error));
    *found = content == CHILDREN;
    return MLEAK_IO_OK;
}

static mleak_io_code find_directory(const struct location *at, struct mleak_io_error *error)
{
    enum content content;
    IO_TRY(look_inside(at, MARKER_ONLY, &content, error));
    return content != NOTHING || !at->key[0] ? MLEAK_IO_OK : io_fail_system(error, at->path, ENOENT);
}

/* Listing and reading are separate permissions, so a refused listing settles nothing. */
static mleak_io_code find_directory_instead(const struct location *at, mleak_io_code as_file,
                                            struct mleak_io_error *error)
{
    struct mleak_io_error own;
    mleak_io_code code = find_directory(at, &own);
    bool is_absent = code == MLEAK_IO_NOT_FOUND;
    if (code == MLEAK_IO_PERMISSION_DENIED || code == MLEAK_IO_UNAUTHENTICATED ||
        (is_absent && as_file != MLEAK_IO_NOT_FOUND))
        return as_file;
    if (code != MLEAK_IO_OK && error)
        *error = own;
    return code;
}

mleak_io_code fail_as_missing_file(const struct location *at, struct mleak_io_error *error)
{
    IO_TRY(find_directory_instead(at, MLEAK_IO_NOT_FOUND, error));
    return io_fail_system(error, at->path, EISDIR);
}

mleak_io_code look_up(const struct location *at, struct version *version, struct mleak_io_error *error)
{
    *version = (struct version){0};
    if (at->names_directory)
        return find_directory(at, error);
    mleak_io_code code = object_head(at, at->key, version, error);
    if (code == MLEAK_IO_NOT_FOUND || code == MLEAK_IO_PERMISSION_DENIED)
        return find_directory_instead(at, code, error);
    return code;
}

mleak_io_code object_stat(const char *path, struct mleak_io_stat *stat, struct mleak_io_error *error)
{
    struct location at;
    struct version version;
    IO_TRY(locate(path, &at, error));
    IO_TRY(look_up(&at, &version, error));
    stat->size = version.size;
    stat->is_directory = !version.known;
    stat->mtime_nsec = in_nanoseconds(version.modified);
    return MLEAK_IO_OK;
}

/* Finds where, in the key, the first part starts that is not there yet. */
static mleak_io_code find_first_missing(const struct location *at, size_t *start,
                                        struct mleak_io_error *error)
{
    struct location parent = *at;
    for (char *slash; (slash = strrchr(parent.key, '/'));) {
        *start = (size_t)(slash + 1 - parent.key);
        *slash = '\0';
        struct version version;
        mleak_io_code code = parent.key[0] ? look_up(&parent, &version, error) : MLEAK_IO_NOT_FOUND;
        if (code == MLEAK_IO_OK && version.known)
            return io_fail_not_directory(error, at->path);
        /* Many users may see only their own part of a bucket. */
        if (code != MLEAK_IO_NOT_FOUND)
            return code == MLEAK_IO_PERMISSION_DENIED ? MLEAK_IO_OK : code;
    }
    *start = 0;
    return MLEAK_IO_OK;
}

mleak_io_code object_mkdir(const char *path, bool parents, struct mleak_io_error *error)
{
    struct location at;
    struct version version;
    IO_TRY(locate(path, &at, error));
    at.names_directory = !at.key[0];
    mleak_io_code code = look_up(&at, &version, error);
    if (code == MLEAK_IO_OK && !parents)
        return io_fail_system(error, path, EEXIST);
    if (code == MLEAK_IO_OK && version.known)
        return io_fail_not_directory(error, path);
    if ((code != MLEAK_IO_NOT_FOUND && code != MLEAK_IO_PERMISSION_DENIED) || !at.key[0])
        return code;

    size_t start;
    IO_TRY(find_first_missing(&at, &start, error));
    struct prefix whole = prefix_of(&at);
    for (const char *slash = whole.text + start; (slash = strchr(slash, '/')); slash++) {
        struct prefix marker = whole;
        marker.text[slash + 1 - whole.text] = '\0';
        struct upload upload = {.at = &at, .key = marker.text};
        code = upload_commit(&upload, (struct payload){0}, &version, error);
        walks_note_change(&at, marker.text);
        IO_TRY(code);
    }
    return MLEAK_IO_OK;
}
