/* Reads one capture, trusting nothing in it. Each function returns NULL, or why the file cannot be used;
 * the caller frees that. */
#ifndef MLEAK_LOAD_CAPTURE_H
#define MLEAK_LOAD_CAPTURE_H

#include "reports/model/run.h"

char *read_capture_header(const char *path, struct mleak_header *header);

/* Adds the file's image to the run. */
char *load_capture(struct run *run, const char *path);

/* The same for a capture that came in a pack. The bytes are copied. */
char *load_packed_capture(struct run *run, const char *name, const void *bytes, size_t length, bool running);

#endif
