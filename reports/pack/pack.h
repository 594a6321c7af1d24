/* A run in one file, with the names of its frames. docs/reports.md specifies the layout. */
#ifndef MLEAK_PACK_PACK_H
#define MLEAK_PACK_PACK_H

#include "reports/symbols/symbols.h"

/* The run must have been loaded for a pack. Returns the compressed bytes, or if the run is too large NULL,
 * with a message; the caller frees either. */
GString *pack_run(const struct run *run, struct symbols *symbols, bool with_source, char **problem);

bool is_pack(const char *path);

/* Fills an empty run, but for its processes. Returns NULL, or what is wrong; the caller frees that. */
char *unpack_run(struct run *run, const char *path);

#endif
