/* Lines of source, from this machine's files or from a pack. */
#ifndef MLEAK_SYMBOLS_SOURCES_H
#define MLEAK_SYMBOLS_SOURCES_H

#include "reports/model/names.h"

/* Reads the file once. One that cannot be read has no lines. */
const struct source_file *read_source(struct names *names, const char *path);

#endif
