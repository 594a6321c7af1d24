#ifndef MLEAK_IO_PATHS_LISTING_H
#define MLEAK_IO_PATHS_LISTING_H

#include "io/base/filesystem.h"

/* Adds an entry whose name is the three parts joined. */
mleak_io_code listing_add(struct mleak_io_listing *listing, const char *first, const char *second,
                          const char *third, bool is_directory, bool is_link, struct mleak_io_error *error);

#endif
