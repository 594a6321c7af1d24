/* Finds the other files of an installation, wherever it has been moved. */
#ifndef MLEAK_COMMON_BESIDE_H
#define MLEAK_COMMON_BESIDE_H

#include <limits.h>
#include <stdbool.h>

/* The path of `name`, taken from the real folder of the calling library. The file need not exist. */
bool path_beside(const char *name, char path[PATH_MAX]);

#endif
