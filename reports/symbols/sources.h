/* Lines of source, from this machine's files or from a pack. */
#ifndef MLEAK_SYMBOLS_SOURCES_H
#define MLEAK_SYMBOLS_SOURCES_H

#include "reports/model/names.h"

/* Reads the file once. One that cannot be read has no lines. */
const struct source_file *read_source(struct names *names, const char *path);

/* No file has a notebook's cells, so the lines that were recorded of them stand in for one. */
void add_cell_sources(struct names *names, const struct run *run);

#endif
