/* The two ways in which glob lists an object store: one with `list_keys`. */
#ifndef MLEAK_IO_PATHS_GLOB_STORE_H
#define MLEAK_IO_PATHS_GLOB_STORE_H

#include "io/base/filesystem.h"
#include "io/paths/pattern.h"

/* Adds to `found` the paths below `directories` that match `parts`. Each directory ends in a slash. */
struct store_search {
    const struct filesystem *filesystem;
    const struct mleak_io_listing *directories;
    const struct part *parts;
    size_t part_count;
    struct mleak_io_listing *found;
};

/* Lists the directories side by side: only their own entries for one plain part, or else all their keys. */
mleak_io_code store_search_all(const struct store_search *search, struct mleak_io_error *error);

/*
 * Lists all the keys of the one directory, for as long as that is cheaper than a listing for each
 * subdirectory would be. If it stops early, `*reached` is the path up to which it has searched, for the
 * caller to free.
 */
mleak_io_code store_search_while_cheap(const struct store_search *search, char **reached,
                                       struct mleak_io_error *error);

#endif
