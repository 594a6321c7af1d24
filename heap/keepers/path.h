/* The way to a keeper and on to what it keeps, in the user's names. */
#ifndef MLEAK_HEAP_KEEPERS_PATH_H
#define MLEAK_HEAP_KEEPERS_PATH_H

#include "heap/keepers/answer.h"
#include "heap/keepers/branches.h"

/* The keeper is the last thing with a name on the way to `container`. Fills in all that describes it, and
 * returns its branch, or 0 if there is none. */
uint32_t trace_path(const struct branches *branches, uint32_t container, GStringChunk *strings,
                    struct heap_keeper *keeper);

/* The name of a node's Python type or C++ class, or NULL. */
const char *type_name_of(struct job *job, const struct node *node, GStringChunk *strings);

#endif
