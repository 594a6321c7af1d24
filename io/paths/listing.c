#include "io/paths/listing.h"

#include "io/schemes/schemes.h"

#include <stdlib.h>
#include <string.h>

mleak_io_code listing_add(struct mleak_io_listing *listing, const char *first, const char *second,
                          const char *third, bool is_directory, bool is_link, struct mleak_io_error *error)
{
    if (listing->count == listing->capacity) {
        size_t capacity = 2 * listing->capacity + 16;
        struct mleak_io_entry *entries = realloc(listing->entries, capacity * sizeof *entries);
        if (!entries)
            return io_fail_memory(error, *first ? first : second);
        listing->entries = entries;
        listing->capacity = capacity;
    }
    char *whole = malloc(strlen(first) + strlen(second) + strlen(third) + 1);
    if (!whole)
        return io_fail_memory(error, *first ? first : second);
    stpcpy(stpcpy(stpcpy(whole, first), second), third);
    listing->entries[listing->count++] = (struct mleak_io_entry){whole, is_directory, is_link};
    return MLEAK_IO_OK;
}

bool listing_move(struct mleak_io_listing *to, struct mleak_io_listing *from)
{
    if (!from->count)
        return true;
    struct mleak_io_entry *entries = realloc(to->entries, (to->count + from->count) * sizeof *entries);
    if (!entries)
        return false;
    memcpy(entries + to->count, from->entries, from->count * sizeof *entries);
    *to = (struct mleak_io_listing){entries, to->count + from->count, to->count + from->count};
    from->count = 0;
    return true;
}

void mleak_io_free_listing(struct mleak_io_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing->entries[i].name);
    free(listing->entries);
    *listing = (struct mleak_io_listing){0};
}

static mleak_io_code add_name(void *listing, const char *name, bool is_directory, bool is_link,
                              struct mleak_io_error *error)
{
    return listing_add(listing, "", name, "", is_directory, is_link, error);
}

struct mleak_io_tree {
    const struct filesystem *filesystem;
    struct read_ahead *ahead;
    char top[];
};

mleak_io_code mleak_io_tree_open(const char *top, struct mleak_io_tree **tree, struct mleak_io_error *error)
{
    const struct filesystem *filesystem;
    *tree = NULL;
    IO_TRY(filesystem_of(top, &filesystem, error));
    size_t size = strlen(top) + 1;
    if (!(*tree = malloc(sizeof **tree + size)))
        return io_fail_memory(error, top);
    **tree = (struct mleak_io_tree){.filesystem = filesystem};
    memcpy((*tree)->top, top, size);
    return MLEAK_IO_OK;
}

void mleak_io_tree_close(struct mleak_io_tree *tree)
{
    if (tree && tree->ahead)
        tree->filesystem->end_walk(tree->ahead);
    free(tree);
}

mleak_io_code tree_visit(struct mleak_io_tree *tree, const char *path, entry_visitor visit, void *context,
                         struct mleak_io_error *error)
{
    const struct filesystem *filesystem;
    IO_TRY(filesystem_of(path, &filesystem, error));
    if (tree && filesystem == tree->filesystem && filesystem->list_in_walk)
        return filesystem->list_in_walk(&tree->ahead, tree->top, path, visit, context, error);
    return filesystem->list(path, "", visit, context, error);
}

mleak_io_code mleak_io_tree_list(struct mleak_io_tree *tree, const char *path,
                                 struct mleak_io_listing *listing, struct mleak_io_error *error)
{
    *listing = (struct mleak_io_listing){0};
    mleak_io_code code = tree_visit(tree, path, add_name, listing, error);
    if (code)
        mleak_io_free_listing(listing);
    return code;
}

mleak_io_code mleak_io_list(const char *path, struct mleak_io_listing *listing, struct mleak_io_error *error)
{
    return mleak_io_tree_list(NULL, path, listing, error);
}
