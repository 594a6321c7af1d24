/* Reads one capture, trusting nothing in it. */
#ifndef MLEAK_LOAD_CAPTURE_H
#define MLEAK_LOAD_CAPTURE_H

#include "reports/model/run.h"

/* Adds the file's image to the run. Returns NULL, or why the file cannot be used; the caller frees that. */
char *load_capture(struct run *run, const char *path);

/* The same for a capture that came in a pack, with its file of keepers or NULL. The bytes are copied. */
char *load_packed_capture(struct run *run, const char *name, const void *bytes, size_t length, bool running,
                          GBytes *keepers);

/* An image of the file's header alone, for the caller to free. NULL if that cannot be used. */
struct image *peek_at_capture(const char *path);

#endif
