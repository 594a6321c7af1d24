/* Where captures go. A capture directory holds one folder for each process tree that was traced.
 * Nothing here allocates, and every path buffer holds PATH_MAX bytes. */
#ifndef MLEAK_COMMON_FOLDER_H
#define MLEAK_COMMON_FOLDER_H

#include <stdbool.h>
#include <stddef.h>

/* Not their layout, which the command keeps to its loader. */
struct mleak_start;
struct mleak_outcome;

/* Tells a tree's processes their root and folder: "PID@HOST:FOLDER". An empty FOLDER means "do not record".
 */
#define TREE_VARIABLE "MLEAK_TREE"

/* What ASan must be told before it will start behind the shim. */
#define ASAN_LINK_OPTION "verify_asan_link_order=0"

/* getenv, which some programs (bash) replace with one that does not work before main. Empty counts as unset.
 */
const char *variable(const char *name);

void default_directory(char *path);

/* Anyone may have made the default directory first, in order to read or redirect our files. */
bool is_private_directory(const char *path);

/* mkdir -p */
bool create_with_parents(char *path);

/* Creates a new, absolute tree folder in `directory`, or in the default directory if that is NULL.
 * On failure, sets errno and leaves the directory's name in `folder`. */
bool create_tree_folder(const char *directory, char *folder);

/* TREE_VARIABLE's value, after `prefix`, for a tree whose root is the caller. */
void format_tree_token(char *token, size_t size, const char *prefix, const char *folder);

/* Notes in `folder` that a signal ended the caller's child. */
void write_death_note(const char *folder, int pid, int signal);

/* A note about a process on this machine, with no start. */
struct mleak_child child_note(const struct mleak_outcome *outcome);

void write_child_note(const char *folder, const struct mleak_start *start,
                      const struct mleak_outcome *outcome);

#endif
