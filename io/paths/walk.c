#include "io/base/path.h"
#include "io/paths/listing.h"

#include <stdlib.h>

struct level {
    struct level *parent;
    struct mleak_io_listing listing; /* whole paths */
    size_t next;
    const char *path;
    bool is_below_link;        /* only then can it be one of its own parents */
    struct mleak_io_stat stat; /* taken when first needed */
};

static mleak_io_code add_path(void *context, const char *name, bool is_directory, bool is_link,
                              struct mleak_io_error *error)
{
    struct level *level = context;
    return listing_add(&level->listing, level->path, separator_after(level->path), name, is_directory,
                       is_link, error);
}

static mleak_io_code find_cycle(struct level *level, bool *found, struct mleak_io_error *error)
{
    for (struct level *outer = level; outer && !*found; outer = outer->parent) {
        if (!outer->stat.is_directory)
            IO_TRY(mleak_io_stat(outer->path, &outer->stat, error));
        *found = outer != level && outer->stat.device == level->stat.device &&
                 outer->stat.inode == level->stat.inode;
    }
    return MLEAK_IO_OK;
}

static mleak_io_code enter(struct mleak_io_tree *tree, struct level **current, const char *path, bool is_link,
                           struct mleak_io_error *error)
{
    struct level *parent = *current, *level = malloc(sizeof *level);
    if (!level)
        return io_fail_memory(error, path);
    *level = (struct level){
        .parent = parent, .path = path, .is_below_link = is_link || (parent && parent->is_below_link)};
    *current = level;
    bool is_cycle = false;
    if (level->is_below_link)
        IO_TRY(find_cycle(level, &is_cycle, error));
    return is_cycle ? MLEAK_IO_OK : tree_visit(tree, path, add_path, level, error);
}

static struct level *leave(struct level *level)
{
    struct level *parent = level->parent;
    mleak_io_free_listing(&level->listing);
    free(level);
    return parent;
}

mleak_io_code mleak_io_walk(const char *top,
                            enum mleak_io_step (*visit)(const struct mleak_io_entry *entry, void *context),
                            void *context, struct mleak_io_error *error)
{
    struct mleak_io_tree *tree;
    IO_TRY(mleak_io_tree_open(top, &tree, error));
    struct level *level = NULL;
    mleak_io_code code = enter(tree, &level, top, false, error);
    enum mleak_io_step step = MLEAK_IO_CONTINUE;
    while (level) {
        if (code || step == MLEAK_IO_STOP || level->next == level->listing.count) {
            level = leave(level);
            continue;
        }
        const struct mleak_io_entry *entry = &level->listing.entries[level->next++];
        step = visit(entry, context);
        if (step == MLEAK_IO_CONTINUE && entry->is_directory)
            code = enter(tree, &level, entry->name, entry->is_link, error);
        /* It was removed since it was listed, perhaps by the visitor. */
        if (code == MLEAK_IO_NOT_FOUND)
            code = MLEAK_IO_OK;
    }
    mleak_io_tree_close(tree);
    return code;
}
