/* The syntax that the paths of all file systems share. */
#ifndef MLEAK_IO_BASE_PATH_H
#define MLEAK_IO_BASE_PATH_H

#include <stdbool.h>
#include <stddef.h>

enum { SEPARATOR_LENGTH = sizeof "://" - 1 };

/* The length of "SCHEME://" at the start of `path`, or 0. */
size_t scheme_length(const char *path);

/* What goes between a directory and a name in it: "/", unless the directory ends in one. */
const char *separator_after(const char *directory);

/* False for "", "." and "..". A key may have such a part, but joined to a local folder it would lead out. */
bool is_listable(const char *name, size_t length);

#endif
