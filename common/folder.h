/* Where captures go. A capture directory holds one folder for each process tree that was traced.
 * Nothing here allocates, and every path buffer holds PATH_MAX bytes. */
#ifndef MLEAK_COMMON_FOLDER_H
#define MLEAK_COMMON_FOLDER_H

#include "common/system.h"

#include <stdbool.h>
#include <stddef.h>

/* Not their layout, which the command keeps to its loader. */
struct mleak_start;
struct mleak_outcome;

/* Tells a tree's processes their root and folder: "PID@HOST:FOLDER". An empty FOLDER means "do not record".
 */
#define TREE_VARIABLE "MLEAK_TREE"

/* Begins the name of a folder of links to the trees of one scheduled job. Its id follows. */
#define JOB_PREFIX "job-"

/* What ASan must be told before it will start behind the shim. */
#define ASAN_LINK_OPTION "verify_asan_link_order=0"

void default_directory(char *path);

/* The default for the jobs that were submitted from a directory. */
void directory_for_jobs(const char *submitted_from, char *path);

/* Anyone may have made the default directory first, in order to read or redirect our files. */
bool is_private_directory(const char *path);

/* mkdir -p */
bool create_with_parents(char *path);

/* Creates a new, absolute tree folder in `directory`, or in the default directory if that is NULL.
 * On failure, sets errno and leaves the directory's name in `folder`. */
bool create_tree_folder(const char *directory, char *folder);

/* Links a tree's folder into that of its job, which lies beside it, and stores that one's name. */
bool list_under_job(const char *folder, const char *id, char *job_folder);

/* TREE_VARIABLE's value, after `prefix`, for a tree whose root is the caller. */
void format_tree_token(char *token, size_t size, const char *prefix, const char *folder);

/* Notes in `folder` that a signal ended the caller's child. */
void write_death_note(const char *folder, int pid, int signal);

/* A note about a process on this machine, with no start. */
struct mleak_child child_note(const struct mleak_outcome *outcome);

void write_child_note(const char *folder, const struct mleak_start *start,
                      const struct mleak_outcome *outcome);

#endif
