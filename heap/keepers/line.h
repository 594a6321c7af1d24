/* The line that adds to a keeper. Its items tell only where they were allocated, so the line is that of the
 * blocks which hold them together: a container's store, or the links of a chain. */
#ifndef MLEAK_HEAP_KEEPERS_LINE_H
#define MLEAK_HEAP_KEEPERS_LINE_H

#include "heap/keepers/answer.h"
#include "heap/keepers/branches.h"

/* `container` is the branch at which the items part ways, and `growth` says when they came. Sets the keeper's
 * `line` and `link_size`. */
void find_line(const struct branches *branches, uint32_t container, const struct origin *growth,
               struct heap_keeper *keeper);

#endif
