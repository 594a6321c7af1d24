/* The syntax that the paths of all file systems share. */
#ifndef MLEAK_IO_BASE_PATH_H
#define MLEAK_IO_BASE_PATH_H

#include <stddef.h>

enum { SEPARATOR_LENGTH = sizeof "://" - 1 };

/* The length of "SCHEME://" at the start of `path`, or 0. */
size_t scheme_length(const char *path);

#endif
