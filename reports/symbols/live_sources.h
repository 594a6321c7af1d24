/* The source files of a running process, which may have another root and another working directory. */
#ifndef MLEAK_SYMBOLS_LIVE_SOURCES_H
#define MLEAK_SYMBOLS_LIVE_SOURCES_H

#include "reports/model/names.h"

/* Has no lines if it cannot be read, or has been edited since the process started. */
const struct source_file *read_live_source(struct names *names, int pid, const char *file);

/* Without its indentation, or NULL. */
const char *source_line(const struct source_file *source, unsigned number);

/* The numbers of the lines that read as if they added to something of this name, as unsigneds in order. */
GArray *lines_that_add_to(const struct source_file *source, const char *name, bool is_attribute);

#endif
