/* Whole files, in and out. A function that fails sets `problem`, which names the file; the caller frees it.
 */
#ifndef MLEAK_SUPPORT_FILES_H
#define MLEAK_SUPPORT_FILES_H

#include <glib.h>
#include <stdbool.h>

/* Reads a file or a pipe of at most `limit_mib`. */
GString *read_bytes(const char *path, unsigned limit_mib, char **problem);

/* The same for text as editors save it: with a byte order mark, in UTF-16, with any line ending. The result
 * has no mark and no NUL, and its lines end in \n. */
char *read_text(const char *path, unsigned limit_mib, char **problem);

/* A regular file appears, or is replaced, only once it is whole. Anything else is written in place. */
bool write_bytes(const char *path, const GString *bytes, char **problem);

#endif
