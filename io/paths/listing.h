#ifndef MLEAK_IO_PATHS_LISTING_H
#define MLEAK_IO_PATHS_LISTING_H

#include "io/base/filesystem.h"

/* Adds an entry whose name is the three parts joined. */
mleak_io_code listing_add(struct mleak_io_listing *listing, const char *first, const char *second,
                          const char *third, bool is_directory, bool is_link, struct mleak_io_error *error);

/* Adds the entries of `from`, which is left with none. False without memory. */
bool listing_move(struct mleak_io_listing *to, struct mleak_io_listing *from);

/* As mleak_io_tree_list, to a visitor. Without a tree, nothing is read ahead. */
mleak_io_code tree_visit(struct mleak_io_tree *tree, const char *path, entry_visitor visit, void *context,
                         struct mleak_io_error *error);

#endif
