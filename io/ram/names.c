/* Operations on the names of ram://. */
#include "io/base/path.h"
#include "io/ram/tree.h"

#include <limits.h>
#include <string.h>

static int find_existing(const char *path, struct place *place)
{
    int number = tree_find(path, false, place);
    return number ? number : place->node ? 0 : ENOENT;
}

mleak_io_code ram_stat(const char *path, struct mleak_io_stat *stat, struct mleak_io_error *error)
{
    struct place place;
    tree_lock();
    int number = find_existing(path, &place);
    if (!number)
        *stat = (struct mleak_io_stat){.size = place.node->is_directory ? 0 : place.node->size,
                                       .mtime_nsec = place.node->mtime_nsec,
                                       .inode = place.node->inode,
                                       .is_directory = place.node->is_directory};
    return tree_leave(path, number, error);
}

mleak_io_code ram_exists(const char *path, bool *exists, struct mleak_io_error *error)
{
    struct place place;
    tree_lock();
    *exists = find_existing(path, &place) == 0;
    return tree_leave(path, 0, error);
}

mleak_io_code ram_list(const char *path, const char *prefix, entry_visitor visit, void *context,
                       struct mleak_io_error *error)
{
    struct place place;
    tree_lock();
    if (find_existing(path, &place) || !place.node->is_directory)
        return tree_leave(path, ENOENT, error);
    size_t prefix_length = strlen(prefix);
    mleak_io_code code = MLEAK_IO_OK;
    for (size_t i = 0; !code && i < place.node->size; i++) {
        const struct child *child = &place.node->children[i];
        if (strncmp(child->name, prefix, prefix_length) == 0)
            code = visit(context, child->name, child->node->is_directory, false, error);
    }
    tree_unlock();
    return code;
}

mleak_io_code ram_mkdir(const char *path, bool parents, struct mleak_io_error *error)
{
    struct place place;
    tree_lock();
    int number = tree_find(path, true, &place);
    if (!number && !place.node)
        number = tree_create(&place, true);
    else if (!number)
        number = !parents ? EEXIST : place.node->is_directory ? 0 : ENOTDIR;
    mleak_io_code code = tree_leave(path, number, error);
    return number == ENOTDIR ? io_fail_not_directory(error, path) : code;
}

mleak_io_code ram_remove(const char *path, struct mleak_io_error *error)
{
    struct place place;
    tree_lock();
    int number = find_existing(path, &place);
    if (!number && place.node->is_directory)
        number = EISDIR;
    if (!number)
        tree_remove(&place);
    return tree_leave(path, number, error);
}

mleak_io_code ram_rmtree(const char *path, struct mleak_io_error *error)
{
    struct place place;
    tree_lock();
    if (find_existing(path, &place))
        return tree_leave(path, ENOENT, error);
    if (place.directory)
        tree_remove(&place);
    else
        while (place.node->size)
            tree_remove(&(struct place){.directory = place.node, .index = place.node->size - 1});
    return tree_leave(path, 0, error);
}

/* Whether the way to `path` leads through `node`. */
static bool passes_through(const char *path, const struct node *node)
{
    char part[PATH_MAX];
    struct place place;
    for (const char *end = path + scheme_length(path) - 1; (end = strchr(end, '/')); end++) {
        size_t length = (size_t)(end + 1 - path);
        if (length >= sizeof part)
            break;
        memcpy(part, path, length);
        part[length] = '\0';
        if (find_existing(part, &place) == 0 && place.node == node)
            return true;
    }
    return false;
}

static int check_replaceable(const struct node *moved, const struct place *target)
{
    if (!target->node)
        return 0;
    if (!target->node->is_directory)
        return moved->is_directory ? ENOTDIR : 0;
    return !moved->is_directory ? EISDIR : target->node->size || !target->directory ? ENOTEMPTY : 0;
}

mleak_io_code ram_rename(const char *from, const char *to, bool overwrite, struct mleak_io_error *error)
{
    struct place source, target;
    tree_lock();
    bool is_taken = find_existing(to, &target) == 0;
    if (is_taken && !overwrite) {
        tree_unlock();
        return io_fail_exists(error, to);
    }
    int number = find_existing(from, &source);
    if (number || (is_taken && target.node == source.node))
        return tree_leave(from, number, error);
    if (source.node->is_directory && passes_through(to, source.node))
        return tree_leave(to, EINVAL, error);
    if ((number = tree_find(to, true, &target)) || (number = check_replaceable(source.node, &target)) ||
        (number = tree_put(&target, source.node)))
        return tree_leave(to, number, error);
    /* Its index may have moved. */
    if (find_existing(from, &source) == 0)
        tree_remove(&source);
    return tree_leave(from, 0, error);
}
