/* Finds runs in a capture directory, which holds a folder for each traced process tree. */
#ifndef MLEAK_LOAD_DIRECTORY_H
#define MLEAK_LOAD_DIRECTORY_H

#include <glib.h>

/* The files of the newest run at `path`, which is a capture directory, a tree's folder or one capture.
 * Returns NULL, with a message for the caller to free, if there is no run. */
GPtrArray *find_newest_run(const char *path, char **problem);

/* MLEAK_DIR, or else the default directory. The caller frees it. */
char *usual_directory(void);

/* If the new tree's folder is in the default directory, deletes all but the most recent trees there. */
void prune_default_directory(const char *new_folder);

#endif
