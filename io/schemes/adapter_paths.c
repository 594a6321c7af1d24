#include "io/schemes/adapter.h"

#include <string.h>

static mleak_io_code stat_path(const char *path, struct mleak_io_stat *stat, struct mleak_io_error *error)
{
    const struct registration *owner = registration_of(path);
    return CALL_MEMBER(error, path, owner->table.stat, owner->context, path, stat);
}

struct listing {
    const char *path, *prefix;
    entry_visitor visit;
    void *context;
    mleak_io_code code; /* the visitor's, which counts even if the file system overlooks it */
    struct mleak_io_error *error;
};

static mleak_io_code pass_entry(void *context, const char *name, bool is_directory, bool is_link)
{
    struct listing *listing = context;
    if (listing->code || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return listing->code;
    if (!*name || strchr(name, '/'))
        listing->code =
            io_fail(listing->error, MLEAK_IO_INTERNAL, listing->path,
                    "the file system listed '%.300s', but a name is not empty and has no slash", name);
    else if (strncmp(name, listing->prefix, strlen(listing->prefix)) == 0)
        listing->code = listing->visit(listing->context, name, is_directory, is_link, listing->error);
    return listing->code;
}

static mleak_io_code list(const char *path, const char *prefix, entry_visitor visit, void *context,
                          struct mleak_io_error *error)
{
    const struct registration *owner = registration_of(path);
    if (!owner->table.list)
        return fail_unsupported(error, path, "list directories");
    struct listing listing = {path, prefix, visit, context, MLEAK_IO_OK, error};
    struct mleak_io_error described = {0};
    mleak_io_code code = owner->table.list(owner->context, path, prefix, pass_entry, &listing, &described);
    return listing.code ? listing.code : adopt_result(code, &described, path, error);
}

static mleak_io_code make_directory(const char *path, bool parents, struct mleak_io_error *error)
{
    const struct registration *owner = registration_of(path);
    if (!owner->table.mkdir)
        return fail_unsupported(error, path, "make directories");
    return CALL_MEMBER(error, path, owner->table.mkdir, owner->context, path, parents);
}

static mleak_io_code remove_file(const char *path, struct mleak_io_error *error)
{
    const struct registration *owner = registration_of(path);
    if (!owner->table.remove)
        return fail_unsupported(error, path, "remove files");
    return CALL_MEMBER(error, path, owner->table.remove, owner->context, path);
}

static mleak_io_code remove_tree(const char *path, struct mleak_io_error *error)
{
    const struct registration *owner = registration_of(path);
    if (!owner->table.rmtree)
        return fail_unsupported(error, path, "remove trees");
    return CALL_MEMBER(error, path, owner->table.rmtree, owner->context, path);
}

static mleak_io_code rename_path(const char *from, const char *to, bool overwrite,
                                 struct mleak_io_error *error)
{
    const struct registration *owner = registration_of(from);
    if (!owner->table.rename)
        return fail_unsupported(error, from, "rename");
    return CALL_MEMBER(error, from, owner->table.rename, owner->context, from, to, overwrite);
}

static mleak_io_code copy_file(const char *from, const char *to, bool overwrite, struct mleak_io_error *error)
{
    const struct registration *owner = registration_of(from);
    if (!owner->table.copy)
        return fail_unsupported(error, from, "copy by itself");
    return CALL_MEMBER(error, from, owner->table.copy, owner->context, from, to, overwrite);
}

void adapt_paths(struct filesystem *adapter)
{
    adapter->stat = stat_path;
    adapter->list = list;
    adapter->mkdir = make_directory;
    adapter->remove = remove_file;
    adapter->rmtree = remove_tree;
    adapter->rename = rename_path;
    adapter->copy = copy_file;
}
