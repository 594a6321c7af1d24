/* Writes a run as one file, with the names of its frames. docs/reports.md specifies the layout. */
#ifndef MLEAK_PACK_PACK_H
#define MLEAK_PACK_PACK_H

#include "reports/symbols/symbols.h"

/* The run must have been loaded for a pack. Returns the compressed bytes, or if the run is too large NULL,
 * with a message; the caller frees either. */
GString *pack_run(const struct run *run, struct symbols *symbols, bool with_source, char **problem);

#endif
