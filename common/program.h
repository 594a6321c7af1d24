/* What a program's file says of whether the shim can enter it. Nothing here allocates. */
#ifndef MLEAK_COMMON_PROGRAM_H
#define MLEAK_COMMON_PROGRAM_H

#include "capture/format.h"

#include <stdbool.h>

/* Stores in `path`, which holds PATH_MAX bytes, the file that exec would run, or with `searching` execvp.
 * Returns false if there is none, and then stores the name. */
bool find_program(const char *name, bool searching, char *path);

/* Whether a word of a shell's command is a Python's name. */
bool mentions_python(const char *command);

/* Fills in all of `start` but its process and its time. `arguments` may be NULL. */
void describe_start(const char *path, char *const *arguments, struct mleak_start *start);

#endif
