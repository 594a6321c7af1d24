/* What goes into LD_PRELOAD for a traced command. */
#ifndef MLEAK_COMMANDS_PRELOAD_H
#define MLEAK_COMMANDS_PRELOAD_H

#include <stdbool.h>

#define ALLOCATOR_CHOICES "system, jemalloc, tcmalloc, caching"

/* For the caller to free. NULL after printing an error. */
char *shim_path(void);

/* The shim, then the named allocator (or NULL), then what installs gfile in Python, then whatever is
 * preloaded already. The caller frees it. Returns NULL after printing an error. */
char *preload_list(const char *allocator, bool with_gfile);

#endif
