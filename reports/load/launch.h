/* The part of a recording that falls to `mleak run`: it makes the tree's folder, tells the shim of it, and
 * leaves notes there on a command that may record nothing itself. */
#ifndef MLEAK_LOAD_LAUNCH_H
#define MLEAK_LOAD_LAUNCH_H

#include <stdbool.h>
#include <sys/resource.h>

/* Creates a folder in the usual directory, and stores its path in PATH_MAX bytes. On failure, sets errno and
 * stores the directory's. */
bool create_run_folder(char *folder);

/* Sets the variables that make the caller, after an exec, the root of a tree. With an empty `folder`, the
 * tree records nothing. */
void become_tree_root(const char *folder);

/* The shim's own way of saying this gives way to a program that has default options for ASan. */
void let_asan_start_behind_shim(void);

struct launch_note;

/* Call it just before starting the command. The caller frees the result with g_free. */
struct launch_note *launch_note_new(char **command);

/* Takes what wait4 gave. */
void launch_note_write(struct launch_note *note, const char *folder, int pid, int status,
                       const struct rusage *usage);

#endif
