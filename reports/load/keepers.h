/* The file of answers that the reader of snapshots leaves beside a capture. Nothing in it is trusted. */
#ifndef MLEAK_LOAD_KEEPERS_H
#define MLEAK_LOAD_KEEPERS_H

#include <glib.h>

struct reader;

/* Both are for the caller to free. The draft is the next file in the making. */
char *keepers_path(const char *capture);
char *keepers_draft_path(const char *capture);

/* NULL if the capture has no such file. One that cannot be read is empty, with a problem for the caller to
 * free. */
GBytes *read_keepers_file(const char *capture, char **problem);

/* Gives the image its snapshots, or else a `keepers_problem`. The capture's records must have been read. */
void decode_keepers(const struct reader *reader, GBytes *file);

/* The file without the names of dictionaries' keys, which are the user's data. */
GBytes *keepers_without_keys(GBytes *file);

#endif
